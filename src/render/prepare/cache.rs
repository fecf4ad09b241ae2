//! Keeps what was derived from a shared mesh or image for as long as frames keep drawing it.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use rayon::prelude::*;

/// How many frames an entry outlasts its last use. An image sequence holds this many mip chains at most.
const FRAMES_KEPT: u64 = 4;

pub(crate) struct Cache<Source, Derived> {
    /// By the source's address.
    entries: BTreeMap<usize, CacheEntry<Source, Derived>>,
    frame: u64,
}

struct CacheEntry<Source, Derived> {
    /// Keeps the address from being reused, and the source from being changed in place.
    source: Weak<Source>,
    derived: Arc<Derived>,
    used: u64,
}

impl<Source, Derived> Default for Cache<Source, Derived> {
    fn default() -> Self {
        Cache { entries: BTreeMap::new(), frame: 0 }
    }
}

impl<Source: Send + Sync, Derived: Send + Sync> Cache<Source, Derived> {
    /// What is derived from each of one frame's `sources`.
    pub fn frame(&mut self, sources: &[Arc<Source>], derive: fn(&Source) -> Derived) -> Vec<Arc<Derived>> {
        let address = |source: &Arc<Source>| Arc::as_ptr(source).addr();
        self.frame += 1;
        let mut missing = BTreeMap::new();
        for source in sources {
            match self.entries.get_mut(&address(source)) {
                Some(entry) => entry.used = self.frame,
                None => drop(missing.insert(address(source), source)),
            }
        }
        let used = self.frame;
        self.entries.retain(|_, entry| entry.source.strong_count() > 0 && used - entry.used < FRAMES_KEPT);
        let missing: Vec<_> = missing.into_iter().collect();
        self.entries.par_extend(missing.into_par_iter().map(|(address, source)| {
            (address, CacheEntry { source: Arc::downgrade(source), derived: Arc::new(derive(source)), used })
        }));
        sources.iter().map(|source| self.entries[&address(source)].derived.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_lives_only_while_its_source_is_drawn() {
        let mut cache = Cache::default();
        let (steady, idle) = (Arc::new(1), Arc::new(2));
        let first = cache.frame(&[steady.clone(), idle.clone()], |n| n * 10);
        for n in 0..20 {
            let derived = cache.frame(&[steady.clone(), Arc::new(n), steady.clone()], |n| n * 10);
            assert!(Arc::ptr_eq(&derived[0], &first[0]) && Arc::ptr_eq(&derived[2], &first[0]));
            assert_eq!(*derived[1], n * 10);
        }
        assert_eq!(cache.entries.len(), 2);
    }
}
