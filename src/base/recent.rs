//! A cache of bounded size that keeps what was used lately.

use std::collections::HashMap;
use std::hash::Hash;

/// Entries live in two generations. When the young one is full the old one is dropped, except for what has
/// been asked for since: nearly least-recently-used, with no bookkeeping on a hit.
#[derive(Debug)]
pub(crate) struct Recent<K, V> {
    young: HashMap<K, (V, usize)>,
    old: HashMap<K, (V, usize)>,
    young_bytes: usize,
    budget: usize,
}

impl<K: Eq + Hash, V: Clone> Recent<K, V> {
    /// Holds at most `budget` bytes, or two entries if they are larger than that.
    pub fn new(budget: usize) -> Recent<K, V> {
        Recent { young: HashMap::new(), old: HashMap::new(), young_bytes: 0, budget }
    }

    pub fn get(&mut self, key: &K) -> Option<V> {
        if let Some((value, _)) = self.young.get(key) {
            return Some(value.clone());
        }
        let (key, (value, bytes)) = self.old.remove_entry(key)?;
        self.insert(key, value.clone(), bytes);
        Some(value)
    }

    /// `bytes` is what the key and the value hold on the heap.
    pub fn insert(&mut self, key: K, value: V, bytes: usize) {
        let cost = bytes + size_of::<(K, V, usize)>();
        if self.young_bytes + cost > self.budget / 2 {
            self.old = std::mem::take(&mut self.young);
            self.young_bytes = 0;
        }
        self.young_bytes += cost;
        self.young.insert(key, (value, bytes));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_in_use_outlives_a_stream_of_new_entries() {
        let mut cache = Recent::new(10_000);
        cache.insert(0, 'a', 1000);
        for key in 1..100 {
            cache.insert(key, 'b', 1000);
            assert_eq!(cache.get(&0), Some('a'));
            assert!(cache.young.len() + cache.old.len() <= 10);
        }
        assert_eq!(cache.get(&1), None);
    }
}
