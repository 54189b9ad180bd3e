//! GCC trees: operands ([`Tree`]) and their types ([`Type`]).

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::iter::successors;

use super::{Code, Gcc, Statement, TypeFacts, collect_visited, sys};

#[derive(Clone, Copy)]
pub struct Tree<'g> {
    pub(super) gcc: Gcc<'g>,
    pub(super) raw: *mut sys::cs_tree,
    info: sys::cs_tree_info,
}

#[derive(Clone, Copy)]
pub struct Type<'g> {
    gcc: Gcc<'g>,
    pub(super) raw: *mut sys::cs_tree,
}

// The shim calls below require a live `raw` pointer of the wrapper's kind. `'g` ends before GCC can
// garbage-collect the object.
impl<'g> Tree<'g> {
    pub(super) fn new(gcc: Gcc<'g>, raw: *mut sys::cs_tree) -> Option<Self> {
        // SAFETY: a live tree, as it is not null.
        (!raw.is_null()).then(|| Self { gcc, raw, info: unsafe { sys::cs_get_tree_info(raw) } })
    }

    pub fn code(&self) -> Code {
        self.info.code
    }

    /// GCC's numeric tree code, which distinguishes trees that have no [`Code`] variant.
    pub fn get_code_number(&self) -> u32 {
        self.info.code_number
    }

    /// An SSA name's version, an integer's low bits, a field's bit offset, a label's block, or a
    /// hash of any other constant.
    pub fn number(&self) -> u64 {
        self.info.number
    }

    /// A declaration's symbol, or else its source name.
    pub fn name(&self) -> Option<&'g [u8]> {
        self.gcc.borrow_bytes(self.info.name)
    }

    pub fn ty(&self) -> Option<Type<'g>> {
        Type::new(self.gcc, self.info.type_)
    }

    /// An absent operand is `None`.
    pub fn operands(&self) -> impl Iterator<Item = Option<Self>> + use<'g> {
        let (gcc, raw) = (self.gcc, self.raw);
        // SAFETY: a live tree, and an index below its operand count.
        (0..self.info.operand_count as usize)
            .map(move |index| Self::new(gcc, unsafe { sys::cs_get_tree_operand(raw, index) }))
    }

    /// The parameter or variable whose default definition is this SSA name.
    pub fn get_default_def_variable(&self) -> Option<Self> {
        // SAFETY: a live tree, whose kind the shim checks.
        Self::new(self.gcc, unsafe { sys::cs_get_default_def_variable(self.raw) })
    }

    /// The defining statement of this SSA name.
    pub fn definition(&self) -> Option<Statement<'g>> {
        // SAFETY: a live tree, whose kind the shim checks.
        Statement::new(self.gcc, unsafe { sys::cs_get_definition(self.raw) })
    }

    /// Whether this is an SSA name with exactly one non-debug use.
    pub fn has_single_use(&self) -> bool {
        // SAFETY: a live tree, whose kind the shim checks.
        unsafe { sys::cs_has_single_use(self.raw) }
    }

    /// The elements of a real, complex or vector floating-point constant, rounded to `f64`.
    pub fn list_real_values(&self) -> Vec<f64> {
        // SAFETY: a live tree, whose kind the shim checks. `collect_visited` keeps the context alive during the call.
        collect_visited(
            |visit, context| unsafe { sys::cs_visit_real_values(self.raw, visit, context) },
            |value| value,
        )
    }

    /// The symbol `f`, if this is `&f` for a function.
    pub fn get_addressed_function(&self) -> Option<Cow<'g, str>> {
        if self.code() != Code::AddrExpr {
            return None;
        }
        let target = self.operands().next()??;
        (target.code() == Code::FunctionDecl).then(|| self.gcc.decode_text(target.info.name))
    }
}

impl PartialEq for Tree<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl<'g> Type<'g> {
    pub(super) fn new(gcc: Gcc<'g>, raw: *mut sys::cs_tree) -> Option<Self> {
        (!raw.is_null()).then_some(Self { gcc, raw })
    }

    pub fn facts(self) -> TypeFacts {
        // SAFETY: a live type.
        unsafe { sys::cs_get_type_info(self.raw) }
    }

    /// The types of a record's fields, or of an array's element.
    pub fn list_member_types(self) -> impl Iterator<Item = Self> {
        // SAFETY: a live type, whose kind the shim checks, and null or one of its fields.
        let get_next = move |raw| Tree::new(self.gcc, unsafe { sys::cs_get_next_field(self.raw, raw) });
        let fields = successors(get_next(std::ptr::null_mut()), move |field| get_next(field.raw));
        fields.filter_map(|field| field.ty()).chain(Self::new(self.gcc, self.facts().array_element))
    }
}

impl PartialEq for Type<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Eq for Type<'_> {}

impl Hash for Type<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw.hash(state);
    }
}
