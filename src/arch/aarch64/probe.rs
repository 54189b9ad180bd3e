//! Probes for AArch64 Linux. The clock is the virtual counter, `cntvct_el0`.

use super::Aarch64;
use super::guard::{emit_got_load, emit_variable_lookup};
use crate::arch::probe::{
    BLOCK_LABEL, BlockMapping, Probe, Probes, THREAD_HASH_MULTIPLIER, THREAD_INDEX_BITS, THREAD_TICKS_SYMBOL,
};
use crate::ir::trial::CELL_SIZE;

fn emit_address_load(register: &str, label: &str) -> String {
    format!("adrp {register}, {label}\n\tadd {register}, {register}, :lo12:{label}")
}

/// Emits code that sets x16 to the current thread's entry in [`THREAD_TICKS_SYMBOL`]. It clobbers x17.
fn emit_thread_entry_lookup() -> String {
    let load_multiplier: String = (0..u64::BITS)
        .step_by(16)
        .map(|shift| format!("movk x16, {}, lsl {shift}\n\t", THREAD_HASH_MULTIPLIER >> shift & 0xffff))
        .collect();
    format!(
        "{load_multiplier}mrs x17, tpidr_el0\n\tmul x17, x17, x16\n\tlsr x17, x17, {}\n\t{}\n\tadd x16, x16, x17, lsl {}",
        u64::BITS - THREAD_INDEX_BITS,
        emit_address_load("x16", THREAD_TICKS_SYMBOL),
        CELL_SIZE.ilog2()
    )
}

/// Emits code that atomically adds `value` to the counter at x16, without LSE, and advances x16 to the next
/// counter.
fn emit_counter_add(value: &str) -> String {
    format!(
        "2:\tldxr x17, [x16]\n\tadd x17, x17, {value}\n\tstxr w13, x17, [x16]\n\tcbnz w13, 2b\n\tadd x16, x16, 8"
    )
}

/// Loads the 32-bit `value` in two steps, because a move immediate has only 16 bits.
fn emit_constant_load(register: &str, value: usize) -> String {
    format!("movz {register}, {}\n\tmovk {register}, {}, lsl 16", value & 0xffff, value >> 16)
}

impl Probes for Aarch64 {
    fn get_max_page_size(&self) -> usize {
        65536
    }

    fn emit_selector_guard(
        &self,
        selector: &str,
        version_number: usize,
        flag: Option<&str>,
        destination: &str,
    ) -> String {
        let emit_byte_load =
            |symbol: &str| format!("\tadrp\tx16, {symbol}\n\tldrb\tw16, [x16, #:lo12:{symbol}]\n");
        let flag_test = flag.map(|flag| emit_byte_load(flag) + "\tcbz\tw16, 1f\n").unwrap_or_default();
        format!(
            "{}\tcmp\tw16, {version_number}\n\tb.ne\t1f\n{flag_test}\tb\t{destination}\n1:\n",
            emit_byte_load(selector)
        )
    }

    fn emit_probe(&self, counters: &str) -> Probe {
        let (load_block, load_counters, locate_thread_entry) = (
            emit_address_load("x16", BLOCK_LABEL),
            emit_address_load("x16", counters),
            emit_thread_entry_lookup(),
        );
        let [add_calls, add_inclusive, add_own] = ["1", "x15", "x14"].map(emit_counter_add);
        let enter = format!(
            "{load_block}\n\tldr %0, [x16]\n\tcbz %0, 1f\n\t{locate_thread_entry}\n\tldr %1, [x16]\n\tisb\n\tmrs %0, cntvct_el0\n1:"
        );
        let leave = format!(
            "cbz %0, 1f
\tisb
\tmrs x15, cntvct_el0
\tsub x15, x15, %0
\t{locate_thread_entry}
\tadd x13, x15, %1
\tldr x14, [x16]
\tstr x13, [x16]
\tsub x14, x13, x14
\t{load_counters}
{add_calls}
{add_inclusive}
{add_own}
1:"
        );
        Probe { entry_template: enter, exit_template: leave, clobbers: &["x13", "x14", "x15", "x16", "x17"] }
    }

    fn emit_block_mapping(&self, mapping: &BlockMapping<'_>) -> String {
        let lookup_variable = emit_variable_lookup(&mapping.variable, "9f");
        let load_getauxval = emit_got_load("x1", mapping.getauxval);
        let (load_file_name, load_description, load_block) = (
            emit_address_load("x1", mapping.file_name),
            emit_address_load("x1", mapping.description),
            emit_address_load("x0", BLOCK_LABEL),
        );
        let (load_description_length, load_block_length) = (
            emit_constant_load("x2", mapping.description_length),
            emit_constant_load("x3", mapping.block_length),
        );
        format!(
            "\thint 25
\tstp x29, x30, [sp, -32]!
\tmov x29, sp
{lookup_variable}\tstr x1, [sp, 16]
{load_getauxval}\tcbz x1, 6f
\tmov x0, 23  // getauxval(AT_SECURE)
\tblr x1
\tb 7f
6:\tmov x0, 3  // prctl(PR_GET_DUMPABLE) - 1
\tmov x8, 167
\tsvc 0
\tsub x0, x0, 1
7:\tcbnz x0, 9f
\tldr x1, [sp, 16]
\tmov x0, -100  // openat(AT_FDCWD, directory, O_PATH | O_DIRECTORY | O_CLOEXEC)
\tmovz x2, 0x4000
\tmovk x2, 0x28, lsl 16
\tmov x8, 56
\tsvc 0
\tmov x6, x0  // openat(directory, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)
\t{load_file_name}
\tmovz x2, 0x8042
\tmovk x2, 0x8, lsl 16
\tmov x3, 0600
\tsvc 0
\tmov x4, x0  // close(directory)
\tmov x0, x6
\tmov x8, 57
\tsvc 0
\tmov x0, x4  // pwrite, which fails too if either open did
\t{load_description}
\t{load_description_length}
\t{load_block_length}
\tmov x8, 68
\tsvc 0
\tcmp x0, x2
\tb.ne 8f
\t{load_block}  // mmap(block, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED)
\tmov x6, x0
\tmov x1, x3
\tmov x2, 3
\tmov x3, 0x11
\tmov x5, 0
\tmov x8, 222
\tsvc 0
\tcmp x0, x6
\tb.ne 8f
\tmrs x1, cntvct_el0
\tstr x1, [x0]
8:\tmov x0, x4  // close(file)
\tmov x8, 57
\tsvc 0
9:\tldp x29, x30, [sp], 32
\thint 29
\tret
"
        )
    }
}
