//! Memory that holds machine code, and the ways into it: all that is `unsafe` about compiling.
//!
//! Code is written while its memory cannot be run, and that is then made runnable and no longer writable.

use std::sync::{Mutex, PoisonError};

use cranelift_jit::{BranchProtection, JITMemoryKind, JITMemoryProvider, SystemMemoryProvider};

use crate::exec::Machine;
use crate::exec::interpret::Activation;

pub(in crate::exec) struct Executable {
    address: usize,
    memory: Mutex<SystemMemoryProvider>,
}

impl Executable {
    /// `None` if the system will not have it. The code must work at any address.
    pub fn new(code: &[u8]) -> Option<Executable> {
        let mut memory = SystemMemoryProvider::new();
        let start = memory.allocate(code.len(), 64, JITMemoryKind::Executable).ok()?;
        // SAFETY: that many bytes were just mapped, and nothing else has them.
        unsafe { start.copy_from_nonoverlapping(code.as_ptr(), code.len()) };
        let is_runnable = memory.finalize(BranchProtection::None).is_ok();
        Some(Executable { address: start.expose_provenance(), memory: Mutex::new(memory) })
            .filter(|_| is_runnable)
    }

    pub(super) fn address(&self) -> usize {
        self.address
    }

    /// It must be the routine of `now`, which is an open call.
    pub(super) fn run_routine(&self, machine: &mut Machine, now: Activation) -> usize {
        type Routine = extern "C" fn(*mut Machine, usize, usize, usize) -> usize;
        // SAFETY: it was compiled with this signature. An open call has its registers, and the code checks every other
        // length before it relies on it.
        let routine: Routine =
            unsafe { std::mem::transmute(std::ptr::with_exposed_provenance::<u8>(self.address)) };
        routine(machine, now.base.nums, now.base.refs, now.next)
    }

    /// A kernel must start there that touches no more than it is given, and `groups` must not be 0.
    #[cfg(target_arch = "x86_64")]
    pub fn run_kernel<T>(&self, start: usize, columns: &mut [T], scratch: &mut [T], groups: u32) -> u8 {
        type Kernel<T> = extern "sysv64" fn(*mut T, *mut T, u32) -> u8;
        // SAFETY: it was emitted in this convention, for instructions that this processor has.
        let kernel: Kernel<T> =
            unsafe { std::mem::transmute(std::ptr::with_exposed_provenance::<u8>(self.address + start)) };
        kernel(columns.as_mut_ptr(), scratch.as_mut_ptr(), groups)
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        // SAFETY: whatever runs it borrows it, or the run that holds it.
        unsafe { self.memory.get_mut().unwrap_or_else(PoisonError::into_inner).free_memory() }
    }
}

pub(super) fn words_of<T>(vector: &Vec<T>) -> [usize; 3] {
    const { assert!(size_of::<Vec<T>>() == size_of::<[usize; 3]>()) };
    // SAFETY: a vector is an address, a length and a capacity, which leave no room for padding.
    unsafe { std::mem::transmute_copy(vector) }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn code_cannot_be_written_to() {
        let code = Executable::new(&[0; 100]).unwrap();
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let rights = maps.lines().find_map(|line| {
            let words: Vec<&str> = line.split(['-', ' ']).take(2).collect();
            let [start, end] = [0, 1].map(|at| usize::from_str_radix(words[at], 16).unwrap());
            line.split(' ').nth(1).filter(|_| (start..end).contains(&code.address()))
        });
        assert_eq!(rights, Some("r-xp"));
    }
}
