#![no_main]

use anim_lang::fuzzing;

libfuzzer_sys::fuzz_target!(init: fuzzing::lower_limits(), |bytes: &[u8]| fuzzing::font(bytes));
