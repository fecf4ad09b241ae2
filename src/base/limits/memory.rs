//! Counts the memory in use, so that things which are each within their own limit cannot together exhaust it.
//!
//! An allocation cannot be refused without ending the program. So the allocator only counts, and whatever makes large
//! things, or many, asks [`has_room`] first and reports a located error.

#[cfg(target_family = "wasm")]
use std::alloc::System as MiMalloc;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

#[cfg(not(target_family = "wasm"))]
use mimalloc::MiMalloc;

use super::MEMORY;

/// Threads would fight over the count if every block changed it. So of the blocks smaller than this, one in
/// `1 << SAMPLE_BITS` is counted for them all. Its address chooses it, and so chooses it again when it is freed.
const SMALL_BYTES: usize = 16 << 10;
const SAMPLE_BITS: u32 = 6;
/// About what rounding a block's size up adds.
const OVERHEAD_BYTES: usize = 8;

/// On a cache line of its own, which is written far more often than the limits are.
#[repr(align(128))]
struct Count(AtomicUsize);

static USED: Count = Count(AtomicUsize::new(0));
static EXEMPT: AtomicUsize = AtomicUsize::new(0);
/// Whether the count is past the limit. It seldom changes, so it is cheap to read often.
static IS_OVER: AtomicBool = AtomicBool::new(false);
static LAST_RESORT: OnceLock<fn(Shortage)> = OnceLock::new();

/// Why the program cannot go on.
#[derive(Clone, Copy)]
pub(crate) enum Shortage {
    /// Something that does not ask for room has taken twice the limit.
    FarPastLimit,
    SystemRefused,
}

/// Names what ends the program in good order when memory runs out unforeseen. It is called inside the allocator.
pub(crate) fn set_last_resort(end: fn(Shortage)) {
    _ = LAST_RESORT.set(end);
}

fn allowance() -> usize {
    MEMORY.get() + EXEMPT.load(Ordering::Relaxed)
}

/// Whether `bytes` more can be taken. In a program without the [`Meter`], only `bytes` itself is judged.
pub(crate) fn has_room(bytes: usize) -> bool {
    USED.0.load(Ordering::Relaxed).saturating_add(bytes) <= allowance()
}

/// How many more bytes can be taken.
pub(crate) fn room() -> usize {
    allowance().saturating_sub(USED.0.load(Ordering::Relaxed))
}

/// Whether the system would give a block of this size, which costs nothing to ask as long as it is not touched.
pub(crate) fn system_has(bytes: usize) -> bool {
    Layout::array::<u8>(bytes.max(1)).is_ok_and(|layout| {
        // SAFETY: the size is not zero, and the block goes straight back with the same layout.
        unsafe {
            let block = std::hint::black_box(System.alloc(layout));
            if !block.is_null() {
                System.dealloc(block, layout);
            }
            !block.is_null()
        }
    })
}

#[inline(always)]
pub(crate) fn is_exhausted() -> bool {
    IS_OVER.load(Ordering::Relaxed) && !has_room(0)
}

/// What to say when there is no room: a clause, and a hint.
pub(crate) fn complaint() -> (String, String) {
    (format!("needs more than {MEMORY} of memory"), MEMORY.or_raise("keep fewer large things at once"))
}

/// Bytes that have a budget of their own, and do not count towards the limit while this lives.
#[derive(Default)]
pub(crate) struct Exemption(usize);

impl Exemption {
    pub fn of(bytes: usize) -> Exemption {
        EXEMPT.fetch_add(bytes, Ordering::Relaxed);
        Exemption(bytes)
    }
}

impl Clone for Exemption {
    fn clone(&self) -> Exemption {
        Exemption::of(self.0)
    }
}

impl Drop for Exemption {
    fn drop(&mut self) {
        EXEMPT.fetch_sub(self.0, Ordering::Relaxed);
        note(USED.0.load(Ordering::Relaxed));
    }
}

/// An allocator that counts. The `anim` program installs it.
pub struct Meter;

/// Smaller blocks come from mimalloc, which is faster. The system can grow a block this large without a second copy of it.
const HUGE_BYTES: usize = 32 << 20;

#[inline(always)]
fn weight(block: *mut u8, size: usize) -> usize {
    let hash = (block.addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    match hash >> (u64::BITS - SAMPLE_BITS) {
        _ if size >= SMALL_BYTES => size,
        0 => (size + OVERHEAD_BYTES) << SAMPLE_BITS,
        _ => 0,
    }
}

#[inline(always)]
fn taken(block: *mut u8, size: usize) -> *mut u8 {
    let weight = weight(block, size);
    if weight > 0 || block.is_null() {
        add(block, weight);
    }
    block
}

#[inline(never)]
fn add(block: *mut u8, weight: usize) {
    let shortage = if block.is_null() {
        Shortage::SystemRefused
    } else {
        let used = USED.0.fetch_add(weight, Ordering::Relaxed) + weight;
        if !note(used) || used <= allowance() + MEMORY.get() {
            return;
        }
        Shortage::FarPastLimit
    };
    if let Some(end) = LAST_RESORT.get() {
        end(shortage);
    }
}

/// Returns whether `used` is past the limit.
fn note(used: usize) -> bool {
    let is_over = used > allowance();
    if IS_OVER.load(Ordering::Relaxed) != is_over {
        IS_OVER.store(is_over, Ordering::Relaxed);
    }
    is_over
}

#[inline(always)]
fn returned(block: *mut u8, size: usize) {
    let weight = weight(block, size);
    if weight > 0 {
        USED.0.fetch_sub(weight, Ordering::Relaxed);
    }
}

/// Calls the allocator that blocks of this size come from.
macro_rules! source {
    ($size:expr, $($call:tt)+) => { if $size < HUGE_BYTES { MiMalloc.$($call)+ } else { System.$($call)+ } };
}

/// # Safety
/// As for [`GlobalAlloc::realloc`].
#[cold]
unsafe fn change_source(block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
    // SAFETY: the caller vouches for the new layout, and the new block is apart from the old.
    unsafe {
        let moved = source!(size, alloc(Layout::from_size_align_unchecked(size, layout.align())));
        if !moved.is_null() {
            moved.copy_from_nonoverlapping(block, size.min(layout.size()));
            source!(layout.size(), dealloc(block, layout));
        }
        moved
    }
}

// SAFETY: a block's size alone chooses its source, so each goes back to the allocator that it came from.
unsafe impl GlobalAlloc for Meter {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        taken(unsafe { source!(layout.size(), alloc(layout)) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        taken(unsafe { source!(layout.size(), alloc_zeroed(layout)) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let moved = if (layout.size() < HUGE_BYTES) == (size < HUGE_BYTES) {
            unsafe { source!(size, realloc(block, layout, size)) }
        } else {
            unsafe { change_source(block, layout, size) }
        };
        if !moved.is_null() {
            returned(block, layout.size());
        }
        taken(moved, size)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        returned(block, layout.size());
        unsafe { source!(layout.size(), dealloc(block, layout)) }
    }
}
