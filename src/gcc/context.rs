//! A function's compile options and exceptions, and queries on GCC's line table.

use super::{Body, Gcc, Location, collect_visited, sys};

impl<'g> Gcc<'g> {
    pub fn get_major_version(self) -> u32 {
        // SAFETY: returns a constant.
        unsafe { sys::cs_get_major_version() }
    }

    pub fn is_in_system_header(self, location: Location) -> bool {
        // SAFETY: a `Location` is zero or came from this unit's line table.
        unsafe { sys::cs_is_in_system_header(location.0) }
    }

    /// The location of the `#include` that read the file of `location`.
    pub fn find_include_location(self, location: Location) -> Option<Location> {
        // SAFETY: a `Location` is zero or came from this unit's line table.
        Some(Location(unsafe { sys::cs_get_include_location(location.0) }))
            .filter(|include| include.is_known())
    }

    /// The path of each file in the line table, possibly several times.
    pub fn list_source_files(self) -> Vec<&'g [u8]> {
        // SAFETY: only reads the line table, and `collect_visited` keeps the context alive during the call.
        let visitor = |visit, context| unsafe { sys::cs_visit_source_files(visit, context) };
        collect_visited(visitor, |path| self.borrow_bytes(path).unwrap_or_default())
    }

    /// The path by which GCC opened the file of `location`, before `-ffile-prefix-map`, and the line number.
    pub fn get_path_and_line(self, location: Location) -> Option<(&'g [u8], u32)> {
        let mut line = 0;
        // SAFETY: a `Location` is zero or came from this unit's line table.
        let path = self.borrow_bytes(unsafe { sys::cs_expand_location(location.0, &mut line) })?;
        Some((path, line))
    }
}

impl Body<'_> {
    pub fn get_compile_context(self) -> sys::cs_compile_context {
        // SAFETY: a live body.
        unsafe { sys::cs_get_compile_context(self.raw) }
    }

    /// Whether an exception can propagate out of the function.
    pub fn may_throw(self) -> bool {
        // SAFETY: a live body with a control flow graph, which is only read.
        unsafe { sys::cs_may_throw(self.raw) }
    }
}
