//! Buffers GCC's assembly output, and describes the function being emitted.
//!
//! A chunk is the text that GCC writes between two calls of [`Assembly::split_stream`]. Chunks stay in memory
//! until [`Assembly::flush_chunks`], which can replace some of them.
//!
//! ```text
//! split_stream()             starts buffering; returns chunk 0, which is empty
//! (GCC emits f)
//! split_stream()             returns chunk 1, the assembly of f
//! flush_chunks([(1, text)])  writes `text` in place of f; stops buffering
//! ```

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::stream::BufferedOutput;
use super::{Convention, Gcc, Symbol, collect_visited, sys};

/// The buffered assembly between two splits of the stream.
#[derive(Clone)]
pub struct AsmChunk {
    pub index: usize,
    pub text: Arc<[u8]>,
}

/// Both streams are split at the same time, so their chunks have the same indices.
struct Output {
    assembly: Option<BufferedOutput>,
    stack_usage: Option<BufferedOutput>,
}

/// Stored outside the plugin object, so that it can still be flushed after a panic.
static OUTPUT: Mutex<Output> = Mutex::new(Output { assembly: None, stack_usage: None });

/// GCC's assembly output.
#[derive(Clone, Copy)]
pub struct Assembly<'g>(Gcc<'g>);

/// A symbol that the function being emitted refers to.
pub enum SymbolReference<'g> {
    /// `symbol` is `None` for a call into a runtime library such as libgcc.
    Function {
        name: String,
        symbol: Option<Symbol<'g>>,
    },
    Constant {
        name: String,
        contents: Vec<u8>,
    },
    Data {
        name: String,
        is_public: bool,
    },
}

impl<'g> Gcc<'g> {
    pub fn get_assembly(self) -> Assembly<'g> {
        Assembly(self)
    }
}

impl<'g> Assembly<'g> {
    fn lock_output(self) -> MutexGuard<'static, Output> {
        OUTPUT.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get_stream(self) -> *mut *mut libc::FILE {
        // SAFETY: only takes a global's address.
        unsafe { sys::cs_get_assembly_stream().cast() }
    }

    /// Ends the current chunk and returns it. The first call starts buffering, which lasts until
    /// [`Self::flush_chunks`].
    pub fn split_stream(self) -> AsmChunk {
        let output = &mut *self.lock_output();
        if output.assembly.is_some() {
            output.assembly.iter_mut().chain(&mut output.stack_usage).for_each(BufferedOutput::split_stream);
        } else {
            // SAFETY: GCC reloads both globals for each write, and no write is in progress during a callback.
            unsafe {
                output.assembly = BufferedOutput::start(self.get_stream());
                output.stack_usage = BufferedOutput::start(sys::cs_get_stack_usage_stream().cast());
            }
        }
        let chunks = output.assembly.as_ref().map_or(&[][..], |buffer| &buffer.chunks);
        AsmChunk { index: chunks.len().saturating_sub(1), text: chunks.last().cloned().unwrap_or_default() }
    }

    /// All completed chunks, by index.
    pub fn list_chunks(self) -> Vec<Arc<[u8]>> {
        self.lock_output().assembly.as_ref().map(|buffer| buffer.chunks.clone()).unwrap_or_default()
    }

    /// Removes the function in chunk `chunk_index` from the `-fstack-usage` file. GCC writes a function's
    /// line just before its assembly, so the line is in the previous chunk.
    pub fn discard_stack_usage(self, chunk_index: usize) {
        let mut output = self.lock_output();
        if let Some(line) =
            output.stack_usage.as_mut().and_then(|buffer| buffer.chunks.get_mut(chunk_index - 1))
        {
            *line = Arc::default();
        }
    }

    /// Writes all chunks to the output file and stops buffering. `replacements` has new text by chunk index.
    pub fn flush_chunks(self, replacements: &[(usize, Vec<u8>)]) {
        let mut output = self.lock_output();
        output.assembly.take().into_iter().for_each(|buffer| buffer.flush_chunks(replacements));
        output.stack_usage.take().into_iter().for_each(|buffer| buffer.flush_chunks(&[]));
    }

    /// Appends `text` to the assembly output. GCC checks the stream for errors when it closes it.
    pub fn write(self, text: &[u8]) {
        // SAFETY: the stream is open, or null where GCC makes no assembly. The text outlives the call.
        unsafe {
            if !(*self.get_stream()).is_null() {
                libc::fwrite(text.as_ptr().cast(), 1, text.len(), *self.get_stream());
            }
        }
    }

    /// The symbols that the current function's RTL refers to. Empty unless a function is being emitted.
    pub fn list_references(self) -> Vec<SymbolReference<'g>> {
        use sys::cs_reference_kind as Kind;
        // SAFETY: the shim checks that there is RTL, and `collect_visited` keeps the context alive.
        let visitor = |visit, context| unsafe { sys::cs_visit_references(visit, context) };
        collect_visited(visitor, |reference: *const sys::cs_reference| {
            // SAFETY: the reference and its contents are valid until this closure returns, and are copied.
            let reference = unsafe { *reference };
            let name = self.0.decode_text(reference.name).into_owned();
            match reference.kind {
                Kind::ReferenceFunction => {
                    SymbolReference::Function { name, symbol: Symbol::new(self.0, reference.function) }
                }
                Kind::ReferenceConstant => SymbolReference::Constant {
                    name,
                    contents: self.0.borrow_bytes(reference.contents).unwrap_or_default().into(),
                },
                Kind::ReferenceData => SymbolReference::Data { name, is_public: reference.is_public },
            }
        })
    }

    /// Resets the [`Convention`] of the function just emitted, so that callers compiled later assume only the
    /// ABI.
    pub fn reset_convention(self) {
        // SAFETY: the shim checks that a function is being compiled.
        unsafe { sys::cs_reset_convention() }
    }

    /// Makes GCC compute the stack usage of each function that it expands from now on.
    pub fn enable_stack_usage(self) {
        // SAFETY: sets an option variable. GCC reads it when it starts to expand a function.
        unsafe { sys::cs_enable_stack_usage() }
    }

    /// The static stack usage in bytes of the function just emitted. See [`Self::enable_stack_usage`].
    pub fn get_frame_size(self) -> u64 {
        // SAFETY: the shim checks that a function is being compiled, and that it has stack usage data.
        unsafe { sys::cs_get_frame_size() }
    }

    /// What callers compiled later may assume about the function just emitted.
    pub fn get_convention(self) -> Convention {
        // SAFETY: the shim checks that a function is being compiled.
        unsafe { sys::cs_get_current_convention() }
    }
}
