//! Sorts numbered things into groups as they are joined: a disjoint-set forest.

pub(super) struct Groups(Vec<usize>);

impl Groups {
    pub fn new(count: usize) -> Groups {
        Groups((0..count).collect())
    }

    /// The least of its group.
    pub fn leader(&mut self, mut at: usize) -> usize {
        while self.0[at] != at {
            self.0[at] = self.0[self.0[at]];
            at = self.0[at];
        }
        at
    }

    /// Says whether they were apart.
    pub fn join(&mut self, both: [usize; 2]) -> bool {
        let [a, b] = both.map(|at| self.leader(at));
        self.0[a.max(b)] = a.min(b);
        a != b
    }
}
