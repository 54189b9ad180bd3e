//! The assembly of a trial build. It needs no library, so it works in any program.
//!
//! *Probes* at the entry and exits of a version measure its time in clock ticks. They add it to counters in the
//! translation unit's *block* (see [`crate::ir::trial`]), which a constructor shares with `tune` by mapping a file
//! over it.
//!
//! ```text
//! f:  if (selector == 2 && flag) goto f.auto_x86_64_v3    selector guard
//!     start = clock()                                     entry probe
//!     ...
//!     calls += 1; inclusive += clock() - start; ...       exit probe
//! ```

use super::guard::EnvironmentVariable;
use crate::ir::trial::{CELL_SIZE, DIRECTORY_VARIABLE};

/// The label of the translation unit's block.
pub const BLOCK_LABEL: &str = ".Lclonescan_trial";

/// A hash table with one cache line for each thread, which holds the total ticks of the thread's completed
/// timed calls. The key is the thread pointer. Initial-exec TLS would make `dlopen` fail, and the other TLS
/// models need a call.
pub const THREAD_TICKS_SYMBOL: &str = "__clonescan_thread_ticks";

/// The base-2 logarithm of the entry count of [`THREAD_TICKS_SYMBOL`]. A collision only adds noise to a
/// measurement.
pub const THREAD_INDEX_BITS: u32 = 12;

/// The multiplier of Fibonacci hashing, which distributes evenly spaced thread pointers uniformly.
pub const THREAD_HASH_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// The `asm` templates for function entry and exit. The entry template's two outputs are the exit template's
/// inputs.
pub struct Probe {
    pub entry_template: String,
    pub exit_template: String,
    pub clobbers: &'static [&'static str],
}

/// The parameters of the constructor that maps the block. Each string is a label.
pub struct BlockMapping<'a> {
    pub variable: EnvironmentVariable<'a>,
    /// A weak reference to the C library's `getauxval`.
    pub getauxval: &'a str,
    pub file_name: &'a str,
    pub description: &'a str,
    pub description_length: usize,
    pub block_length: usize,
}

pub trait Probes: Sync {
    /// Returns the largest page size that a kernel may use on this architecture.
    fn get_max_page_size(&self) -> usize;

    /// Emits a jump to `destination` that is taken if the byte at `selector` equals `version_number` and
    /// `flag`, if given, is set.
    fn emit_selector_guard(
        &self,
        selector: &str,
        version_number: usize,
        flag: Option<&str>,
        destination: &str,
    ) -> String;

    /// Emits probes that add a call's ticks to the `Counters` at the label `counters`. They do nothing unless
    /// the block is mapped.
    fn emit_probe(&self, counters: &str) -> Probe;

    /// Emits a function body that opens `file_name` in the directory given by `variable`, writes
    /// `description` at offset `block_length`, maps the file over the block and stores the clock value in it.
    ///
    /// The body does nothing unless `variable` is set and the process is unprivileged: `AT_SECURE` is 0 or,
    /// without `getauxval`, the process is dumpable.
    fn emit_block_mapping(&self, mapping: &BlockMapping<'_>) -> String;
}

/// Returns the label of the byte at `offset` in the block.
pub fn format_offset_label(offset: usize) -> String {
    format!("{BLOCK_LABEL}_{offset}")
}

/// Emits the data that the probes reference: a block of at least `used_size` bytes with a label at each of
/// `offsets`, and [`THREAD_TICKS_SYMBOL`].
pub fn emit_probe_data(probes: &dyn Probes, offsets: &[usize], used_size: usize) -> String {
    let (page_size, block_length) =
        (probes.get_max_page_size(), used_size.next_multiple_of(probes.get_max_page_size()));
    let labels: String = offsets
        .iter()
        .map(|&offset| format!("\t.set {},{BLOCK_LABEL}+{offset}\n", format_offset_label(offset)))
        .collect();
    let table_size = CELL_SIZE << THREAD_INDEX_BITS;
    format!(
        "\t.pushsection .bss.clonescan_trial,\"aw\",%nobits
\t.balign {page_size}
{BLOCK_LABEL}:
\t.zero {block_length}
{labels}\t.popsection
\t.comm {THREAD_TICKS_SYMBOL},{table_size},{CELL_SIZE}
\t.hidden {THREAD_TICKS_SYMBOL}
"
    )
}

/// Emits the constructor that shares the block and `description` with `tune`.
pub fn emit_constructor(probes: &dyn Probes, used_size: usize, description: &str) -> String {
    let block_length = used_size.next_multiple_of(probes.get_max_page_size());
    let [variable, environ_symbol, getauxval, file_name, description_label] =
        ["variable", "environ", "getauxval", "file", "text"].map(|name| format!("{BLOCK_LABEL}_{name}"));
    let body = probes.emit_block_mapping(&BlockMapping {
        variable: EnvironmentVariable {
            name: &variable,
            name_length: DIRECTORY_VARIABLE.len() + 1,
            environ_symbol: &environ_symbol,
        },
        getauxval: &getauxval,
        file_name: &file_name,
        description: &description_label,
        description_length: description.len(),
        block_length,
    });
    let hash = crate::hash::hash_bytes(description.as_bytes());
    let escaped: String = description.bytes().map(|byte| format!("\\{byte:03o}")).collect();
    format!(
        "\t.weakref {environ_symbol},__environ
\t.weakref {getauxval},getauxval
\t.pushsection .rodata.clonescan_trial,\"a\",%progbits
{variable}:
\t.string \"{DIRECTORY_VARIABLE}=\"
{file_name}:
\t.string \"{hash:016x}.{block_length}\"
{description_label}:
\t.ascii \"{escaped}\"
\t.section .text.clonescan_trial,\"ax\",%progbits
\t.p2align 2
{BLOCK_LABEL}_start:
{body}\t.section .init_array.00100,\"aw\",%init_array
\t.p2align 3
\t.quad {BLOCK_LABEL}_start
\t.popsection
"
    )
}
