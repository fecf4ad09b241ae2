//! Shares out work on the points so that each thread gets the same stretch of them every time.
//!
//! A substep goes over its slabs some twenty times. Left to rayon they would change threads as often, and to fetch one
//! from another core's cache takes longer than the work.

use std::sync::Mutex;

use rayon::prelude::*;

use crate::base::threads::{self, lock};

/// The jobs must be in the order of their points. A thread that has done its own helps with others', from their ends.
pub(super) fn share<J: Send>(jobs: impl IntoIterator<Item = J>, work: impl Fn(J) + Sync) {
    let (jobs, threads): (Vec<J>, usize) = (jobs.into_iter().collect(), threads::count());
    if jobs.len().min(threads) < 2 {
        return jobs.into_iter().for_each(work);
    }
    let (count, mut jobs) = (jobs.len(), jobs.into_iter());
    let stretch = |thread: usize| {
        let length = (thread + 1) * count / threads - thread * count / threads;
        Mutex::new(jobs.by_ref().take(length).collect::<Vec<J>>().into_iter())
    };
    let stretches: Vec<_> = (0..threads).map(stretch).collect();
    (0..threads.min(count)).into_par_iter().for_each(|_| {
        let own = rayon::current_thread_index().unwrap_or(0);
        for step in 0..threads {
            let stretch = &stretches[(own + step) % threads];
            let next = || if step == 0 { lock(stretch).next() } else { lock(stretch).next_back() };
            std::iter::from_fn(next).for_each(&work);
        }
    });
}
