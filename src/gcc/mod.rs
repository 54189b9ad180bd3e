//! A safe interface to GCC for writing passes in Rust. All of the project's `unsafe` code is in this module.
//!
//! A handle ([`Body`], [`Symbol`], [`Tree`], ...) wraps a pointer to a GCC object, and has the lifetime `'g` of
//! the callback that produced it. GCC garbage-collects between passes, so a plugin must store names or other
//! owned values instead. The shim is the C++ code in `gcc-shim`, and `sys` holds its generated bindings.
//!
//! ```text
//! body.symbol()  ->  sys::cs_get_body_symbol(raw)  ->  cgraph_node::get(function->decl)
//! ```

#![allow(unsafe_code)]

mod assembly;
mod body;
mod context;
mod edit;
mod entry;
mod options;
mod release;
mod setup;
mod stream;
mod symbol;
mod tree;

#[allow(dead_code, non_camel_case_types, clippy::all, clippy::undocumented_unsafe_blocks)]
mod sys {
    include!(env!("CLONESCAN_BINDINGS"));
}

use std::borrow::Cow;
use std::ffi::{CStr, CString};
use std::marker::PhantomData;

pub use assembly::{AsmChunk, Assembly, SymbolReference};
pub use body::{Block, Body, Edge, Statement};
pub use edit::Wide;
pub use entry::{Plugin, start};
pub use options::{CommandLineOption, Features, Precedence, Target};
pub use setup::{Argument, Setup};
pub use symbol::{Linkage, Symbol};
pub use sys::{
    cs_code as Code, cs_convention as Convention, cs_option_state as OptionState, cs_outcome as Outcome,
    cs_severity as Severity, cs_statement_kind as StatementKind, cs_type_info as TypeFacts,
    cs_type_kind as TypeKind,
};
pub use tree::{Tree, Type};

/// A token that exists only during a callback, on GCC's own thread.
#[derive(Clone, Copy)]
pub struct Gcc<'g>(PhantomData<&'g *const ()>);

/// A GCC source location. It is valid for the whole translation unit.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Location(sys::cs_location);

/// The role of this compiler run in link-time optimization.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LtoStage {
    Off,
    /// Compiling with `-flto`. `fat` is true if machine code is emitted too (`-ffat-lto-objects`).
    Compiling {
        fat: bool,
    },
    /// Generating machine code at link time, for one partition or for the whole program.
    Linking {
        partition: bool,
    },
}

impl<'g> Gcc<'g> {
    fn get_unit_info(self) -> sys::cs_unit_info {
        // SAFETY: reads option variables, which GCC sets before it loads plugins.
        unsafe { sys::cs_get_unit_info() }
    }

    /// The path of the main source file, after `-ffile-prefix-map`.
    pub fn get_source_path(self) -> String {
        self.remap_text(self.get_unit_info().source)
    }

    pub fn get_lto_stage(self) -> LtoStage {
        let unit = self.get_unit_info();
        if unit.writes_lto {
            LtoStage::Compiling { fat: !unit.writes_only_lto }
        } else if unit.reads_lto {
            LtoStage::Linking { partition: unit.is_partition }
        } else {
            LtoStage::Off
        }
    }

    /// Whether the assembler builds unwind and line tables, from `.cfi` and `.loc` directives.
    pub fn uses_cfi_directives(self) -> bool {
        self.get_unit_info().uses_cfi_directives
    }

    /// The DWARF version, or `None` if debug information is disabled.
    pub fn get_dwarf_version(self) -> Option<u32> {
        Some(self.get_unit_info().dwarf).filter(|&version| version > 0)
    }

    /// Whether `-fcallgraph-info` is on.
    pub fn writes_call_graph(self) -> bool {
        self.get_unit_info().writes_call_graph
    }

    /// Whether the translation unit has a global register variable.
    pub fn has_register_variables(self) -> bool {
        self.get_unit_info().has_register_variables
    }

    /// Adds `path` to the output of `-M`, `-MD` and the like. The main source file must be open already.
    pub fn add_dependency(self, path: &str) {
        // SAFETY: the string outlives the call, and GCC copies it.
        unsafe { sys::cs_add_dependency(to_c_string(path).as_ptr()) }
    }

    /// Adds a top-level `asm` statement, which LTO streams to the link.
    pub fn add_toplevel_asm(self, text: &str) {
        // SAFETY: the string outlives the call, and GCC copies it.
        unsafe { sys::cs_add_toplevel_asm(to_c_string(text).as_ptr()) }
    }

    /// The name that `tree.def` gives to a [`Statement::code_number`] or a [`Tree::code_number`].
    pub fn get_code_name(self, code_number: u32) -> Cow<'g, str> {
        // SAFETY: the shim checks the range of `code_number`.
        self.decode_text(unsafe { sys::cs_get_code_name(code_number) })
    }

    /// Suppresses all warnings, like `-w`, until it is called with `false`.
    pub fn suppress_warnings(self, suppress: bool) {
        // SAFETY: sets a flag in GCC's diagnostic context, which exists before plugins are loaded.
        unsafe { sys::cs_suppress_warnings(suppress) }
    }

    /// Enables [`Plugin::function_start`], [`Plugin::before_final`] and [`Plugin::after_final`]. Call it
    /// once.
    pub fn enable_function_events(self) {
        // SAFETY: `start` has registered the plugin's name and handler.
        unsafe { sys::cs_enable_function_events() }
    }

    pub fn emit_diagnostic(self, severity: Severity, location: Location, message: &str) {
        // SAFETY: the string outlives the call, and the shim does not use it as a format.
        unsafe { sys::cs_emit_diagnostic(severity, location.0, to_c_string(message).as_ptr()) }
    }

    /// The file path of `location`, after `-ffile-prefix-map`, and its line number.
    pub fn file_and_line(self, location: Location) -> (String, u32) {
        let mut line = 0;
        // SAFETY: a `Location` is zero or came from this unit's line table.
        let file = unsafe { sys::cs_expand_location(location.0, &mut line) };
        (self.remap_text(file), line)
    }

    /// Applies any `-ffile-prefix-map` to a path.
    pub fn remap_path(self, path: &[u8]) -> String {
        self.remap_text(sys::cs_text::from_bytes(CString::new(path).unwrap_or_default().as_bytes_with_nul()))
    }

    fn remap_text(self, file: sys::cs_text) -> String {
        if file.data.is_null() {
            return String::new();
        }
        // SAFETY: GCC's file names are NUL-terminated.
        self.decode_text(unsafe { sys::cs_remap_file(file.data) }).into_owned()
    }

    /// Demangles a C++ symbol. Returns any other `name` unchanged.
    pub fn demangle(self, name: &str) -> String {
        // SAFETY: the argument outlives the call. The result is null, or a NUL-terminated string from
        // malloc that is copied before it is freed.
        unsafe {
            let raw = sys::cs_demangle(to_c_string(name).as_ptr());
            if raw.is_null() {
                return name.to_owned();
            }
            let demangled = CStr::from_ptr(raw).to_string_lossy().into_owned();
            libc::free(raw.cast());
            demangled
        }
    }

    /// Stops the pass manager from writing the GIMPLE pass's dump, so that [`Self::write_claimed_dump`] can
    /// write all of it. Returns whether the dump has `-details`, or `None` if it is disabled.
    pub fn claim_dump(self) -> Option<bool> {
        let mut details = false;
        // SAFETY: the shim checks that a GIMPLE pass was added.
        unsafe { sys::cs_claim_dump(&mut details) }.then_some(details)
    }

    pub fn write_claimed_dump(self, text: &str) -> std::io::Result<()> {
        // SAFETY: the text outlives the call, and the shim checks that the dump was claimed.
        let written = unsafe { sys::cs_write_claimed_dump(sys::cs_text::from_bytes(text.as_bytes())) };
        if written { Ok(()) } else { Err(std::io::Error::last_os_error()) }
    }

    /// Appends `line` to the current pass's dump, if that dump is enabled.
    pub fn dump(self, line: &str) {
        // SAFETY: the text outlives the call.
        unsafe { sys::cs_write_pass_dump(sys::cs_text::from_bytes(format!("{line}\n").as_bytes())) }
    }

    /// `text` must have been returned by the shim during the current callback.
    fn borrow_bytes(self, text: sys::cs_text) -> Option<&'g [u8]> {
        // SAFETY: `text.data` is null, or points to `length` bytes that are valid until the callback returns.
        (!text.data.is_null()).then(|| unsafe { std::slice::from_raw_parts(text.data.cast(), text.length) })
    }

    fn decode_optional_text(self, text: sys::cs_text) -> Option<Cow<'g, str>> {
        self.borrow_bytes(text).map(String::from_utf8_lossy)
    }

    fn decode_text(self, text: sys::cs_text) -> Cow<'g, str> {
        self.decode_optional_text(text).unwrap_or_default()
    }
}

impl Location {
    /// An identifier that is equal for equal locations of one translation unit. Do not write it to any
    /// output.
    pub fn to_bits(self) -> u64 {
        self.0
    }

    pub fn is_known(self) -> bool {
        // 1 is GCC's location for built-in declarations.
        self.0 > 1
    }
}

impl sys::cs_text {
    fn from_bytes(bytes: &[u8]) -> Self {
        Self { data: bytes.as_ptr().cast(), length: bytes.len() }
    }
}

fn to_c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

fn with_c_strings<T>(strings: &[&str], action: impl FnOnce(&[*const std::ffi::c_char]) -> T) -> T {
    let c_strings: Vec<CString> = strings.iter().map(|string| to_c_string(string)).collect();
    action(&Vec::from_iter(c_strings.iter().map(|string| string.as_ptr())))
}

/// Passes a closure through a C callback's context pointer.
///
/// # Safety
/// `context` points at a live `F` that nothing else is using.
unsafe extern "C" fn call_closure<T, F: FnMut(T)>(context: *mut std::ffi::c_void, item: T) {
    // SAFETY: guaranteed by the caller.
    unsafe { (*context.cast::<F>())(item) }
}

/// Runs a `cs_visit_*` function and collects the result of `convert` for each item. `convert` is called from
/// C++ frames, so it must not panic.
fn collect_visited<T, R>(
    visitor: impl FnOnce(Option<unsafe extern "C" fn(*mut std::ffi::c_void, T)>, *mut std::ffi::c_void),
    convert: impl Fn(T) -> R,
) -> Vec<R> {
    fn get_trampoline<T, F: FnMut(T)>(_: &F) -> unsafe extern "C" fn(*mut std::ffi::c_void, T) {
        call_closure::<T, F>
    }
    let mut items = Vec::new();
    let mut push_item = |item: T| items.push(convert(item));
    visitor(Some(get_trampoline(&push_item)), (&raw mut push_item).cast());
    items
}
