//! Probes for x86-64 Linux. The clock is the time stamp counter.

use super::X86;
use super::guard::emit_variable_lookup;
use crate::arch::probe::{
    BLOCK_LABEL, BlockMapping, Probe, Probes, THREAD_HASH_MULTIPLIER, THREAD_INDEX_BITS, THREAD_TICKS_SYMBOL,
};
use crate::ir::trial::CELL_SIZE;

/// Reads the clock into `%rax`. The fence prevents instructions from being reordered across the read.
const READ_CLOCK: &str = "lfence\n\trdtsc\n\tshlq $32, %%rdx\n\taddq %%rdx, %%rax";

/// Emits code that sets `%rcx` to the current thread's entry in [`THREAD_TICKS_SYMBOL`]. It clobbers `%rdx`.
fn emit_thread_entry_lookup() -> String {
    format!(
        "movabsq ${THREAD_HASH_MULTIPLIER}, %%rdx
\timulq %%fs:0, %%rdx
\tshrq ${}, %%rdx
\tshlq ${}, %%rdx
\tleaq {THREAD_TICKS_SYMBOL}(%%rip), %%rcx
\taddq %%rdx, %%rcx",
        u64::BITS - THREAD_INDEX_BITS,
        CELL_SIZE.ilog2()
    )
}

impl Probes for X86 {
    fn get_max_page_size(&self) -> usize {
        4096
    }

    fn emit_selector_guard(
        &self,
        selector: &str,
        version_number: usize,
        flag: Option<&str>,
        destination: &str,
    ) -> String {
        let selector_test = format!("\tcmpb\t${version_number}, {selector}(%rip)\n");
        match flag {
            Some(flag) => {
                format!("{selector_test}\tjne\t1f\n\tcmpb\t$0, {flag}(%rip)\n\tjne\t{destination}\n1:\n")
            }
            None => format!("{selector_test}\tje\t{destination}\n"),
        }
    }

    fn emit_probe(&self, counters: &str) -> Probe {
        let locate_entry = emit_thread_entry_lookup();
        let enter = format!(
            "movq {BLOCK_LABEL}(%%rip), %0
\ttestq %0, %0
\tjz 1f
\t{locate_entry}
\tmovq (%%rcx), %1
\t{READ_CLOCK}
\tmovq %%rax, %0
1:"
        );
        let leave = format!(
            "testq %0, %0
\tjz 1f
\t{READ_CLOCK}
\tsubq %0, %%rax
\tlock incq {counters}(%%rip)
\tlock addq %%rax, {counters}+8(%%rip)
\taddq %1, %%rax
\t{locate_entry}
\tmovq %%rax, %%rdx
\tsubq (%%rcx), %%rax
\tmovq %%rdx, (%%rcx)
\tlock addq %%rax, {counters}+16(%%rip)
1:"
        );
        Probe { entry_template: enter, exit_template: leave, clobbers: &["rax", "rcx", "rdx", "cc"] }
    }

    fn emit_block_mapping(&self, mapping: &BlockMapping<'_>) -> String {
        let BlockMapping { variable, getauxval, file_name, description, description_length, block_length } =
            mapping;
        let (lookup_variable, read_clock) =
            (emit_variable_lookup(variable, "9f"), READ_CLOCK.replace("%%", "%"));
        format!(
            "\tendbr64
{lookup_variable}\tpushq %rsi
\tmovq {getauxval}@GOTPCREL(%rip), %rax
\ttestq %rax, %rax
\tjz 6f
\tmovl $23, %edi  # getauxval(AT_SECURE)
\tcall *%rax
\tjmp 7f
6:\tmovl $3, %edi  # prctl(PR_GET_DUMPABLE) - 1
\tmovl $157, %eax
\tsyscall
\tdecq %rax
7:\tpopq %rdi
\ttestq %rax, %rax
\tjnz 9f  # Then open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC)
\tmovl $0x290000, %esi
\tmovl $2, %eax
\tsyscall
\tmovq %rax, %rdi  # openat(directory, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)
\tleaq {file_name}(%rip), %rsi
\tmovl $0xa0042, %edx
\tmovl $0600, %r10d
\tmovl $257, %eax
\tsyscall
\tmovq %rax, %r8  # close(directory)
\tmovl $3, %eax
\tsyscall
\tmovq %r8, %rdi  # pwrite, which fails too if either open did
\tleaq {description}(%rip), %rsi
\tmovl ${description_length}, %edx
\tmovl ${block_length}, %r10d
\tmovl $18, %eax
\tsyscall
\tcmpq %rdx, %rax
\tjne 8f
\tleaq {BLOCK_LABEL}(%rip), %rdi  # mmap(block, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED)
\tmovq %r10, %rsi
\tmovl $3, %edx
\tmovl $0x11, %r10d
\txorl %r9d, %r9d
\tmovl $9, %eax
\tsyscall
\tcmpq %rdi, %rax
\tjne 8f
\t{read_clock}
\tmovq %rax, (%rdi)
8:\tmovq %r8, %rdi  # close(file)
\tmovl $3, %eax
\tsyscall
9:\tret
"
        )
    }
}
