//! The entry points that GCC calls. They dispatch events to a [`Plugin`], and catch every panic so that none
//! unwinds into C++.
//!
//! ```text
//! plugin_init -> start::<P> -> P::load            once, when GCC loads the plugin
//! shim callback -> on_event -> P::gimple_pass     for each event
//! panic -> flush the assembly -> P::after_panic -> diagnostic; later events are ignored
//! ```

use std::error::Error;
use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;

use once_cell::sync::OnceCell;

use super::release::Release;
use super::sys::{self, cs_event as Event};
use super::{Body, Gcc, Location, Outcome, Setup, Severity, to_c_string};

/// A GCC plugin. Export it with [`export_plugin!`](crate::export_plugin).
#[allow(unused_variables)]
pub trait Plugin: Send {
    /// Reads the arguments and adds the passes. An error fails the compile.
    fn load(setup: &Setup<'_>) -> Result<Self, Box<dyn Error>>
    where
        Self: Sized;

    /// The pass from [`Setup::add_gimple_pass`], on one function.
    fn gimple_pass<'g>(&mut self, gcc: Gcc<'g>, body: Body<'g>) -> Outcome;

    /// The pass from [`Setup::add_first_pass`], after inlining and before the function's own optimization.
    fn first_pass<'g>(&mut self, gcc: Gcc<'g>, body: Body<'g>) -> Outcome {
        Outcome::Unchanged
    }

    /// The preprocessor has entered or left a file. See [`Setup::enable_preprocessor_events`].
    fn source_opened(&mut self, gcc: Gcc<'_>) {}

    /// The compiler is about to exit, and has closed its output. See [`Setup::enable_preprocessor_events`].
    fn compiler_exit(&mut self, gcc: Gcc<'_>) {}

    /// Before the first IPA pass, and so before LTO streams the unit.
    fn ipa_start(&mut self, gcc: Gcc<'_>) {}

    /// The pass from [`Setup::add_ipa_pass`].
    fn ipa_pass(&mut self, gcc: Gcc<'_>) {}

    /// After inlining and before the function's own optimization. See [`Gcc::enable_function_events`].
    fn function_start<'g>(&mut self, gcc: Gcc<'g>, body: Body<'g>) {}

    /// Just before GCC prints the function's assembly. Its GIMPLE has already been freed.
    fn before_final<'g>(&mut self, gcc: Gcc<'g>, function: super::Symbol<'g>) {}

    fn after_final<'g>(&mut self, gcc: Gcc<'g>, function: super::Symbol<'g>) {}

    /// After all output. It does not run under `-E` or `-fsyntax-only`, or after an error.
    fn unit_end(&mut self, gcc: Gcc<'_>) {}

    /// The last callback after a panic, once the buffered assembly is flushed. Returns the diagnostic's
    /// severity.
    fn after_panic(&mut self, gcc: Gcc<'_>) -> Severity {
        Severity::Error
    }
}

/// Makes this the plugin of the `cdylib` that uses it.
///
/// The second form is for a crate that is also a library for other plugins. Its symbol is hidden, so
/// a link drops the plugin unless it is given `--defsym=exported_plugin=SYMBOL`.
#[macro_export]
macro_rules! export_plugin {
    ($plugin:ty) => {
        $crate::export_plugin!($plugin, "exported_plugin");
    };
    ($plugin:ty, $symbol:literal) => {
        #[allow(unsafe_code)]
        mod exported_plugin {
            use super::*;

            // SAFETY: this only defines a pointer to a function of the type that the shim declares.
            ::std::arch::global_asm!(
                concat!(".pushsection .data.rel.ro.", $symbol, ",\"aw\""),
                concat!(".globl ", $symbol, "\n.hidden ", $symbol),
                concat!(".p2align 3\n", $symbol, ": .dc.a {start}"),
                ".popsection",
                start = sym $crate::gcc::start::<$plugin>,
            );
        }
    };
}

/// Every library that links this crate gets this symbol, so it forwards to that library's exported plugin.
///
/// # Safety
/// Only GCC's plugin loader calls it.
#[unsafe(no_mangle)]
unsafe extern "C" fn plugin_init(info: *const c_void, version: *const c_void) -> c_int {
    // SAFETY: an exported entry is `start`, which has the same contract.
    unsafe { sys::cs_get_exported_entry().map_or(1, |entry| entry(info, version)) }
}

#[unsafe(export_name = "plugin_is_GPL_compatible")]
static GPL_COMPATIBLE: c_int = 1;

struct LoadedPlugin {
    name: String,
    /// `None` after a panic.
    plugin: Mutex<Option<Box<dyn Plugin>>>,
}

static LOADED_PLUGIN: OnceCell<LoadedPlugin> = OnceCell::new();
static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

/// The body of `plugin_init`.
///
/// # Safety
/// The arguments are those that GCC's plugin loader passed.
#[doc(hidden)]
pub unsafe extern "C" fn start<P: Plugin + 'static>(info: *const c_void, version: *const c_void) -> c_int {
    panic::set_hook(Box::new(|panic| {
        if let Ok(mut message) = LAST_PANIC.lock() {
            *message = panic.to_string().replace('\n', " ");
        }
    }));
    let gcc = Gcc(PhantomData);
    // SAFETY: both structures have had the same layout since GCC 4.5.
    let (name, built_for, running) = unsafe {
        (
            gcc.decode_text(sys::cs_get_plugin_name(info)),
            sys::cs_get_build_release(),
            sys::cs_get_release(version),
        )
    };
    let load_plugin = || -> Result<Box<dyn Plugin>, Box<dyn Error>> {
        Release::new(gcc, built_for).check_matches(Release::new(gcc, running))?;
        // SAFETY: this is the GCC that the shim was built for, and `info` is its own.
        unsafe { sys::cs_register_handler(info, Some(on_event)) };
        Ok(Box::new(P::load(&Setup::new(gcc, info))?))
    };
    match panic::catch_unwind(AssertUnwindSafe(load_plugin)).unwrap_or_else(|_| Err(get_last_panic().into()))
    {
        Ok(plugin) => {
            LOADED_PLUGIN
                .get_or_init(|| LoadedPlugin { name: name.into_owned(), plugin: Mutex::new(Some(plugin)) });
            0
        }
        Err(error) => {
            // SAFETY: the string outlives the call, which works under any GCC.
            unsafe { sys::cs_report_load_error(to_c_string(&format!("{name}: {error}")).as_ptr()) };
            1
        }
    }
}

fn get_last_panic() -> String {
    LAST_PANIC.lock().map(|message| message.clone()).unwrap_or_default()
}

/// # Safety
/// `body` is the function being compiled, for each per-function event.
unsafe extern "C" fn on_event(event: Event, body: *mut sys::cs_body) -> Outcome {
    // The lock is held if an edit by the plugin made GCC run a pass. Ignore such nested events.
    let Some((name, Ok(mut slot))) =
        LOADED_PLUGIN.get().map(|loaded| (&loaded.name, loaded.plugin.try_lock()))
    else {
        return Outcome::Unchanged;
    };
    let Some(plugin) = slot.as_mut() else { return Outcome::Unchanged };
    let gcc = Gcc(PhantomData);
    let dispatch_event = || {
        let body = Body::new(gcc, body);
        match event {
            Event::EventGimplePass => return plugin.gimple_pass(gcc, body),
            Event::EventFirstPass => return plugin.first_pass(gcc, body),
            Event::EventSourceOpened => plugin.source_opened(gcc),
            Event::EventExit => plugin.compiler_exit(gcc),
            Event::EventIpaStart => plugin.ipa_start(gcc),
            Event::EventIpaPass => plugin.ipa_pass(gcc),
            Event::EventFunctionStart => plugin.function_start(gcc, body),
            Event::EventBeforeFinal => plugin.before_final(gcc, body.symbol()),
            Event::EventAfterFinal => plugin.after_final(gcc, body.symbol()),
            Event::EventUnitEnd => plugin.unit_end(gcc),
        }
        Outcome::Unchanged
    };
    panic::catch_unwind(AssertUnwindSafe(dispatch_event)).unwrap_or_else(|_| {
        gcc.get_assembly().flush_chunks(&[]);
        gcc.suppress_warnings(false);
        let run_panic_handler = |plugin: Box<dyn Plugin>| {
            panic::catch_unwind(AssertUnwindSafe(|| Box::leak(plugin).after_panic(gcc))).ok()
        };
        let severity = slot.take().and_then(run_panic_handler).unwrap_or(Severity::Error);
        let message = format!(
            "{name}: internal error; the plugin is disabled for the rest of this translation unit: {}",
            get_last_panic()
        );
        gcc.emit_diagnostic(severity, Location::default(), &message);
        Outcome::Unchanged
    })
}
