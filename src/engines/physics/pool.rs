//! The threads that physics runs on. They are not the shared pool's: the timeline is locked while it steps, and that
//! pool's threads may all be waiting for it.

use std::sync::OnceLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// With less to do than this many rigid bodies, threads would spend longer waiting for each other than working.
const LEAST_SHARED_LOAD: usize = 100;

#[derive(Default)]
pub(crate) struct Pools {
    lone: OnceLock<ThreadPool>,
    shared: OnceLock<ThreadPool>,
}

impl Pools {
    /// Runs `work`, which may use rayon, and which costs about as much as `load` rigid bodies.
    pub fn run<T: Send>(&self, load: usize, work: impl FnOnce() -> T + Send) -> T {
        let (pool, threads) = match load < LEAST_SHARED_LOAD {
            true => (&self.lone, 1),
            false => (&self.shared, rayon::current_num_threads()),
        };
        let pool = pool.get_or_init(|| {
            ThreadPoolBuilder::new().num_threads(threads).build().expect("the system has threads to give")
        });
        if rayon::current_thread_index().is_none() {
            return pool.install(work);
        }
        // While it waited, a pool's thread would take up other work, which may want the timeline that it holds.
        std::thread::scope(|scope| scope.spawn(|| pool.install(work)).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
