//! The only code of the library that starts threads, and locks that outlast a panic.
//!
//! Most work is shared out on rayon's pool. A step of the simulation cannot be: the timeline is locked while it steps,
//! and that pool's threads may all be waiting for it. So a step has [`together`] and [`StepPools`].

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

thread_local! {
    /// In serial mode no thread is started, and this one does all the work. A browser's worker can start none.
    static IS_SERIAL: Cell<bool> = const { Cell::new(cfg!(target_family = "wasm")) };
}

/// A panic that held the lock has been reported already, and must not spread.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How many threads work may be shared among.
pub(crate) fn count() -> usize {
    rayon::current_num_threads()
}

/// Runs `work` for each of the `workers` at once, the first on this thread.
pub(crate) fn together<W: Send, T: Send>(workers: Vec<W>, work: impl Fn(W) -> T + Sync) -> Vec<T> {
    if IS_SERIAL.get() {
        return workers.into_iter().map(work).collect();
    }
    let (mut workers, work) = (workers.into_iter(), &work);
    let first = workers.next();
    std::thread::scope(|scope| {
        let others: Vec<_> = workers.map(|worker| scope.spawn(move || work(worker))).collect();
        first.map(work).into_iter().chain(others.into_iter().map(joined)).collect()
    })
}

/// Runs `work` on each of the `items`, which the threads take in turn if that `is_worth_sharing`.
pub(crate) fn for_each<W>(
    items: impl Iterator<Item = W> + Send,
    is_worth_sharing: bool,
    work: impl Fn(W) + Sync,
) {
    if !is_worth_sharing {
        return items.for_each(work);
    }
    let queue = Mutex::new(items);
    together(vec![(); count()], |()| std::iter::from_fn(|| lock(&queue).next()).for_each(&work));
}

fn joined<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// For the parts of a step that use rayon.
#[derive(Default)]
pub(crate) struct StepPools {
    lone: OnceLock<ThreadPool>,
    shared: OnceLock<ThreadPool>,
}

impl StepPools {
    pub fn run<T: Send>(&self, is_worth_sharing: bool, work: impl FnOnce() -> T + Send) -> T {
        if IS_SERIAL.get() {
            return work();
        }
        let (pool, threads) = if is_worth_sharing { (&self.shared, count()) } else { (&self.lone, 1) };
        let pool = pool.get_or_init(|| {
            ThreadPoolBuilder::new().num_threads(threads).build().expect("the system has threads to give")
        });
        if rayon::current_thread_index().is_none() {
            return pool.install(work);
        }
        // While it waited, a pool's thread would take up other work, which may want the timeline that it holds.
        std::thread::scope(|scope| joined(scope.spawn(|| pool.install(work))))
    }
}

/// Runs `work` in serial mode, on a thread that is all of rayon's pool.
#[cfg(test)]
pub(crate) fn serially<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        IS_SERIAL.set(true);
        work()
    })
}
