//! Call graph nodes: functions with or without a body, their linkage, attributes and references.

use std::borrow::Cow;
use std::ffi::CStr;
use std::iter::successors;

use super::{Body, Gcc, Location, Type, collect_visited, sys, to_c_string};

#[derive(Clone, Copy)]
pub struct Symbol<'g> {
    gcc: Gcc<'g>,
    pub(super) raw: *mut sys::cs_symbol,
}

/// A function's linkage and related symbol properties.
pub struct Linkage<'g> {
    pub comdat_group: Option<Cow<'g, str>>,
    /// The section name that a `section` attribute specifies.
    pub section: Option<Cow<'g, str>>,
    /// As the assembler spells it, and `None` for the default.
    pub visibility: Option<Cow<'g, str>>,
    /// This compiler run emits its definition.
    pub is_defined: bool,
    pub is_alias: bool,
    pub is_public: bool,
    /// Weak or comdat, so other units may define it too.
    pub is_shared: bool,
    pub is_artificial: bool,
    /// It has the `used` attribute.
    pub is_preserved: bool,
    pub is_ifunc: bool,
    pub has_aliases: bool,
    /// `-fipa-icf` found another function with the same body.
    pub is_merged: bool,
}

impl<'g> Gcc<'g> {
    /// Every function that the unit defines or refers to.
    pub fn list_symbols(self) -> Vec<Symbol<'g>> {
        // SAFETY: the iteration starts with null, and the symbol table does not change during it.
        let get_next = |raw| Symbol::new(self, unsafe { sys::cs_get_next_symbol(raw) });
        successors(get_next(std::ptr::null_mut()), |symbol| get_next(symbol.raw)).collect()
    }
}

// The shim calls below require `raw` to be a live call graph node. `'g` ends before GCC can garbage-collect
// it.
impl<'g> Symbol<'g> {
    pub(super) fn new(gcc: Gcc<'g>, raw: *mut sys::cs_symbol) -> Option<Self> {
        (!raw.is_null()).then_some(Self { gcc, raw })
    }

    fn get_info(self) -> sys::cs_symbol_info {
        // SAFETY: a live node.
        unsafe { sys::cs_get_symbol_info(self.raw) }
    }

    /// The name in the object file.
    pub fn name(self) -> Cow<'g, str> {
        self.gcc.decode_text(self.get_info().name)
    }

    /// The name in the source, or the name that GCC generated for a clone.
    pub fn get_source_name(self) -> Cow<'g, str> {
        self.gcc.decode_text(self.get_info().source_name)
    }

    pub fn location(self) -> Location {
        Location(self.get_info().location)
    }

    /// The main source file of the translation unit that declares the function. An LTO link has several
    /// units.
    pub fn get_unit_path(self) -> String {
        // SAFETY: a live node.
        self.gcc.remap_text(unsafe { sys::cs_get_symbol_unit(self.raw) })
    }

    pub fn get_linkage(self) -> Linkage<'g> {
        let info = self.get_info();
        Linkage {
            comdat_group: self.gcc.decode_optional_text(info.comdat_group),
            section: self.gcc.decode_optional_text(info.section),
            visibility: self.gcc.decode_optional_text(info.visibility),
            is_defined: info.is_defined,
            is_alias: info.is_alias,
            is_public: info.is_public,
            is_shared: info.is_shared,
            is_artificial: info.is_artificial,
            is_preserved: info.is_preserved,
            is_ifunc: info.is_ifunc,
            has_aliases: info.has_aliases,
            is_merged: info.is_merged,
        }
    }

    /// Whether the unit has its source, so that GCC could have inlined it.
    pub fn has_source(self) -> bool {
        self.get_info().has_source
    }

    pub fn is_noreturn(self) -> bool {
        self.get_info().is_noreturn
    }

    pub fn is_builtin(self) -> bool {
        self.get_info().is_builtin
    }

    /// Applies pending inlining and returns the body. Returns `None` if the function has no body in this
    /// unit, or while any function is being compiled.
    pub fn get_inlined_body(self) -> Option<Body<'g>> {
        // SAFETY: a live node. The shim checks that no function is being compiled. Inlining frees only
        // inline clones, for which there are no handles, and collects no garbage.
        let raw = unsafe { sys::cs_get_inlined_body(self.raw) };
        (!raw.is_null()).then(|| Body::new(self.gcc, raw))
    }

    /// Creates a local clone `NAME.suffix` with `target` as its `target` attribute. The clone is removed
    /// unless `should_keep` returns true, and is otherwise compiled before all other functions. Call it only
    /// from an IPA pass.
    pub fn clone_for_target(
        self,
        suffix: &str,
        target: &str,
        should_keep: impl for<'c> FnOnce(Body<'c>) -> bool,
    ) -> Option<Self> {
        let (suffix, target) = (to_c_string(suffix), to_c_string(target));
        self.get_inlined_body()?;
        // SAFETY: a live node with a body, in an IPA pass. GCC copies both strings.
        let raw = unsafe { sys::cs_clone_function(self.raw, suffix.as_ptr(), target.as_ptr()) };
        let copy = Self::new(self.gcc, raw)?;
        let is_kept = copy.get_inlined_body().is_some_and(should_keep);
        // SAFETY: a live node. No handle on a copy that is removed outlives `should_keep`.
        unsafe { if is_kept { sys::cs_force_output(raw) } else { sys::cs_remove_function(raw) } };
        is_kept.then_some(copy)
    }

    /// Redirects direct calls of this function to `other`, where GCC allows. Call it only from an IPA pass.
    pub fn redirect_calls_to(self, other: Self) {
        for user in self.list_users().into_iter().flatten() {
            user.get_inlined_body();
        }
        // SAFETY: two live nodes. The shim changes only calls in bodies that GCC has finished inlining into.
        unsafe { sys::cs_redirect_calls(self.raw, other.raw) }
    }

    /// Adds the function to the comdat group of `member`, so that the linker keeps or discards both. Only
    /// members of a group may refer to a local function in it.
    pub fn join_comdat_group(self, member: Self) {
        // SAFETY: two live nodes. The shim checks that one has a group and that the other is in none.
        unsafe { sys::cs_join_comdat_group(self.raw, member.raw) }
    }

    /// The immediate target of an alias. For an ifunc, that is its resolver.
    pub fn get_alias_target(self) -> Option<Self> {
        // SAFETY: a live node.
        Self::new(self.gcc, unsafe { sys::cs_get_alias_target(self.raw) })
    }

    /// Follows aliases to the function that a call enters. Stops at an ifunc.
    pub fn resolve_aliases(self) -> Self {
        let get_target = |symbol: &Self| symbol.get_alias_target().filter(|_| !symbol.get_linkage().is_ifunc);
        successors(Some(self), get_target).last().unwrap_or(self)
    }

    /// All versions of a multiversioned function, if this is the first version. Empty for any other function,
    /// and at link time, because LTO does not stream version information.
    pub fn list_versions(self) -> Vec<Self> {
        // SAFETY: a live node, as is each one that the shim returns.
        unsafe {
            let first = (sys::cs_get_first_version(self.raw) == self.raw).then_some(self);
            successors(first, |version| Self::new(self.gcc, sys::cs_get_next_version(version.raw))).collect()
        }
    }

    /// The attributes of its declaration and of its type.
    pub fn list_attribute_names(self) -> impl Iterator<Item = Cow<'g, str>> {
        // SAFETY: a live node, and the shim checks the index.
        let get_name = move |index| unsafe { sys::cs_get_attribute_name(self.raw, index) };
        (0..).map_while(move |index| self.gcc.decode_optional_text(get_name(index)))
    }

    pub fn has_attribute(self, name: &CStr) -> bool {
        // SAFETY: a live node, and the name outlives the call.
        unsafe { sys::cs_has_attribute(self.raw, name.as_ptr()) }
    }

    /// An attribute's string arguments, joined by commas.
    pub fn get_attribute_arguments(self, name: &CStr) -> Option<String> {
        let get_argument = |index| {
            // SAFETY: a live node. The name outlives the call, and the shim checks the index.
            let argument = unsafe { sys::cs_get_attribute_argument(self.raw, name.as_ptr(), index) };
            self.gcc.decode_optional_text(argument)
        };
        let arguments: Vec<_> = (0..).map_while(get_argument).collect();
        (!arguments.is_empty()).then(|| arguments.join(","))
    }

    /// The return type, then the parameter types.
    pub fn list_signature_types(self) -> impl Iterator<Item = Type<'g>> {
        // SAFETY: a live node, and the shim checks the index.
        let get_type = move |index| unsafe { sys::cs_get_signature_type(self.raw, index) };
        (0..).map_while(move |index| Type::new(self.gcc, get_type(index)))
    }

    /// The functions that it or its inlined callees call. One `None` represents a body's indirect calls.
    pub fn list_callees(self) -> Vec<Option<Self>> {
        // SAFETY: a live node, and `collect_visited` keeps the context alive during the call.
        let visitor = |visit, context| unsafe { sys::cs_visit_callees(self.raw, visit, context) };
        collect_visited(visitor, |callee| Self::new(self.gcc, callee))
    }

    /// The symbols that call it, take its address or alias it. `None` represents a variable.
    pub fn list_users(self) -> Vec<Option<Self>> {
        // SAFETY: a live node, and `collect_visited` keeps the context alive during the call.
        let visitor = |visit, context| unsafe { sys::cs_visit_users(self.raw, visit, context) };
        collect_visited(visitor, |user| Self::new(self.gcc, user))
    }
}
