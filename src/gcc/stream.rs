//! In-memory C streams, and redirection of one of GCC's output files into them.

use std::ffi::{c_char, c_int};
use std::sync::Arc;

// From `stdio_ext.h`, which the libc crate leaves out.
const FSETLOCKING_BYCALLER: c_int = 2;
unsafe extern "C" {
    fn __fsetlocking(file: *mut libc::FILE, kind: c_int) -> c_int;
}

/// A C stream that writes to memory.
pub(super) struct MemoryStream {
    file: *mut libc::FILE,
    /// The C library keeps these two addresses, and writes to them until the stream is closed.
    buffer: *mut (*mut c_char, usize),
}

// SAFETY: the stream is only reached through a `Gcc`, which cannot leave GCC's thread.
unsafe impl Send for MemoryStream {}

impl MemoryStream {
    pub(super) fn open() -> Self {
        let buffer = Box::into_raw(Box::new((std::ptr::null_mut(), 0)));
        // SAFETY: `buffer` stays allocated until `close`.
        let file = unsafe { libc::open_memstream(&raw mut (*buffer).0, &raw mut (*buffer).1) };
        assert!(!file.is_null(), "open_memstream failed: out of memory");
        // SAFETY: the stream is open, and only GCC's thread uses it. GCC prints much of its assembly
        // one character at a time, so a lock for each is costly.
        unsafe { __fsetlocking(file, FSETLOCKING_BYCALLER) };
        Self { file, buffer }
    }

    pub(super) fn file(&self) -> *mut libc::FILE {
        self.file
    }

    pub(super) fn close(self) -> Arc<[u8]> {
        // SAFETY: the stream is open. A successful fclose leaves `length` bytes from malloc at `data`.
        unsafe {
            if libc::ferror(self.file) != 0 || libc::fclose(self.file) != 0 {
                // Part of the output is lost, so abort the compilation.
                std::alloc::handle_alloc_error(std::alloc::Layout::new::<u8>());
            }
            let (data, length) = *Box::from_raw(self.buffer);
            let text = std::slice::from_raw_parts(data.cast::<u8>(), length).into();
            libc::free(data.cast());
            text
        }
    }
}

/// The chunks that GCC has written to one of its output files since buffering started.
pub(super) struct BufferedOutput {
    /// GCC's `FILE *` global, which points to `current` while buffering.
    variable: *mut *mut libc::FILE,
    original_file: *mut libc::FILE,
    current_stream: MemoryStream,
    pub(super) chunks: Vec<Arc<[u8]>>,
}

// SAFETY: it is only reached through a `Gcc`, which cannot leave GCC's thread.
unsafe impl Send for BufferedOutput {}

impl BufferedOutput {
    /// Starts buffering, with an empty chunk 0. Returns `None` if `*variable` is null.
    ///
    /// # Safety
    /// `variable` is a global that GCC reloads for each write, and no write is in progress.
    pub(super) unsafe fn start(variable: *mut *mut libc::FILE) -> Option<Self> {
        // SAFETY: guaranteed by the caller.
        unsafe {
            let current = (!(*variable).is_null()).then(MemoryStream::open)?;
            Some(Self {
                variable,
                original_file: variable.replace(current.file()),
                current_stream: current,
                chunks: vec![Arc::default()],
            })
        }
    }

    pub(super) fn split_stream(&mut self) {
        let next_stream = MemoryStream::open();
        // SAFETY: as in `start`.
        unsafe { *self.variable = next_stream.file() };
        self.chunks.push(std::mem::replace(&mut self.current_stream, next_stream).close());
    }

    /// Writes all chunks to the original file and restores GCC's global. `replacements` has new text by chunk
    /// index. GCC checks that file for errors when it closes it.
    pub(super) fn flush_chunks(mut self, replacements: &[(usize, Vec<u8>)]) {
        // SAFETY: as in `start`.
        unsafe { *self.variable = self.original_file };
        self.chunks.push(self.current_stream.close());
        let mut texts: Vec<&[u8]> = self.chunks.iter().map(AsRef::as_ref).collect();
        for (index, text) in replacements {
            if let Some(slot) = texts.get_mut(*index) {
                *slot = text;
            }
        }
        for text in texts {
            // SAFETY: the original file is still open, and the text outlives the call.
            unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), self.original_file) };
        }
    }
}
