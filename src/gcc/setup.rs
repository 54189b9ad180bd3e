//! The operations that are available while a plugin loads: reading arguments, adding passes and enabling dumps.

use std::ffi::{CStr, c_void};

use super::{Gcc, Location, Severity, sys, to_c_string};

pub struct Setup<'g> {
    gcc: Gcc<'g>,
    info: *const c_void,
}

/// `-fplugin-arg-PLUGIN-key[=value]`.
pub struct Argument {
    pub key: String,
    pub value: Option<String>,
}

impl<'g> Setup<'g> {
    pub(super) fn new(gcc: Gcc<'g>, info: *const c_void) -> Self {
        Self { gcc, info }
    }

    pub fn gcc(&self) -> Gcc<'g> {
        self.gcc
    }

    /// The plugin's file name without `.so`, as it is spelled in `-fplugin-arg-`.
    pub fn name(&self) -> String {
        // SAFETY: `info` is the loader's description of this plugin.
        self.gcc.decode_text(unsafe { sys::cs_get_plugin_name(self.info) }).into_owned()
    }

    pub fn arguments(&self) -> impl Iterator<Item = Argument> {
        (0..).map_while(|index| {
            let (mut key, mut value) = (sys::cs_text::from_bytes(b""), sys::cs_text::from_bytes(b""));
            // SAFETY: `info` is the loader's description of this plugin, and the shim checks the index.
            unsafe { sys::cs_get_plugin_argument(self.info, index, &mut key, &mut value) }.then(|| Argument {
                key: self.gcc.decode_text(key).into_owned(),
                value: self.gcc.decode_optional_text(value).map(Into::into),
            })
        })
    }

    /// Sets what `gcc -v` and `gcc -v --help` print for the plugin.
    pub fn set_description(&self, version: &str, help: &str) {
        // SAFETY: `start` has registered the plugin's name, and the shim copies both strings.
        unsafe { sys::cs_set_plugin_info(to_c_string(version).as_ptr(), to_c_string(help).as_ptr()) }
    }

    pub fn has_gimple_pass(&self, name: &CStr) -> bool {
        // SAFETY: the name outlives the call.
        unsafe { sys::cs_has_gimple_pass(name.as_ptr()) }
    }

    /// Adds the plugin's GIMPLE pass after the first instance of the pass `after`, with a dump that
    /// `-fdump-tree-NAME` turns on.
    pub fn add_gimple_pass(&self, name: &'static CStr, after: &'static CStr) {
        // SAFETY: GCC keeps both names, and they are static.
        unsafe { sys::cs_add_gimple_pass(name.as_ptr(), after.as_ptr()) };
        self.accept_rejected_dump_options(&format!("tree-{}", name.to_string_lossy()));
    }

    /// Adds the pass that [`Plugin::first_pass`](super::Plugin::first_pass) runs in.
    pub fn add_first_pass(&self) {
        // SAFETY: `start` has registered the plugin's name and handler.
        unsafe { sys::cs_add_first_pass() }
    }

    /// Adds a pass over the whole unit after the first instance of the simple IPA pass `after`.
    pub fn add_ipa_pass(&self, name: &'static CStr, after: &'static CStr) {
        // SAFETY: GCC keeps both names, and they are static.
        unsafe { sys::cs_add_ipa_pass(name.as_ptr(), after.as_ptr()) }
    }

    /// Enables [`Plugin::source_opened`](super::Plugin::source_opened), which only C-family front ends
    /// raise, and [`Plugin::compiler_exit`](super::Plugin::compiler_exit).
    pub fn enable_preprocessor_events(&self) {
        // SAFETY: `start` has registered the plugin's name and handler.
        unsafe { sys::cs_enable_preprocessor_events() }
    }

    /// Enables a dump as if `-fdump-OPTION` were on the command line.
    pub fn enable_dump(&self, option: &str) {
        // SAFETY: the option outlives the call, and GCC copies what it keeps.
        unsafe { sys::cs_enable_dump(to_c_string(option).as_ptr()) }
    }

    /// The `-fdump-` options for `dump_name` that GCC 13 and older rejected before they loaded plugins.
    pub fn list_rejected_dump_options(&self, dump_name: &str) -> Vec<String> {
        // SAFETY: the shim checks the index.
        let get_option = |index| unsafe { sys::cs_get_rejected_dump_option(index) };
        let options = (0..).map_while(|index| self.gcc.decode_optional_text(get_option(index)));
        let is_name_boundary = |rest: &str| rest.is_empty() || rest.starts_with(['-', '=']);
        options
            .filter(|option| option.strip_prefix(dump_name).is_some_and(is_name_boundary))
            .map(Into::into)
            .collect()
    }

    fn accept_rejected_dump_options(&self, dump_name: &str) {
        for option in self.list_rejected_dump_options(dump_name) {
            // SAFETY: GCC counted one error for this option, so the count stays non-negative.
            unsafe { sys::cs_decrement_error_count() };
            self.enable_dump(&option);
            let message =
                format!("-fdump-{option} is valid: this GCC checked it before it loaded {}", self.name());
            self.gcc.emit_diagnostic(Severity::Note, Location::default(), &message);
        }
    }
}
