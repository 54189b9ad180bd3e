//! Builds the shim and its bindings. For the command line tool, it also builds the plugin's Rust
//! code as a static library, which `clonescan install` links for each compiler.

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[cfg(feature = "shim")]
#[allow(dead_code, reason = "only the library uses all of ProcessError")]
#[path = "src/process/capture.rs"]
mod process;
#[cfg(feature = "shim")]
#[path = "src/install/toolchain.rs"]
mod toolchain;

type BuildResult<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    match run_build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run_build() -> BuildResult {
    println!("cargo::rerun-if-changed=gcc-shim");
    println!("cargo::rerun-if-env-changed=CLONESCAN_GCC");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set; build with cargo")?);
    // The nested build gets its bindings from the outer one.
    let bindings = match env::var_os("CLONESCAN_BINDINGS") {
        Some(path) if cfg!(not(feature = "shim")) => PathBuf::from(path),
        _ => out_dir.join("shim.rs"),
    };
    println!("cargo::rustc-env=CLONESCAN_BINDINGS={}", bindings.display());
    // The examples link the library too, and export plugins of their own.
    println!("cargo::rustc-link-arg-cdylib=-Wl,--defsym=exported_plugin=clonescan_plugin");
    #[cfg(feature = "shim")]
    {
        generate_bindings(&bindings)?;
        compile_shim()?;
    }
    if cfg!(feature = "cli") {
        let archive = if env::var("PROFILE")? == "release" {
            build_core_archive(&out_dir, &bindings)?
        } else {
            // The nested build would dominate the edit-and-test loop, so a debug build embeds no archive.
            std::fs::write(out_dir.join("empty.a"), "")?;
            out_dir.join("empty.a")
        };
        println!("cargo::rustc-env=CLONESCAN_CORE={}", archive.display());
    }
    Ok(())
}

#[cfg(feature = "shim")]
fn generate_bindings(bindings: &Path) -> BuildResult {
    /// `CS_EVENT_UNIT_END` becomes `EventUnitEnd`.
    #[derive(Debug)]
    struct CamelCaseVariants;

    impl bindgen::callbacks::ParseCallbacks for CamelCaseVariants {
        fn enum_variant_name(
            &self,
            _: Option<&str>,
            name: &str,
            _: bindgen::callbacks::EnumVariantValue,
        ) -> Option<String> {
            Some(
                name.split('_')
                    .skip(1)
                    .map(|word| word[..1].to_owned() + &word[1..].to_lowercase())
                    .collect(),
            )
        }
    }

    let run_bindgen = || {
        let builder =
            bindgen::builder().header("gcc-shim/shim.h").allowlist_item("cs_.*").rustified_enum("cs_.*");
        builder
            .derive_default(true)
            .layout_tests(false)
            .parse_callbacks(Box::new(CamelCaseVariants))
            .generate()
    };
    // bindgen panics when it cannot load libclang.
    let generated = std::panic::catch_unwind(run_bindgen).map_err(
        |_| "bindgen needs libclang: install libclang-dev (Debian, Ubuntu) or clang-devel (Fedora)",
    )?;
    let text = generated?.to_string();
    // Rewriting an unchanged file would make cargo rebuild the library.
    if std::fs::read_to_string(bindings).ok().as_ref() != Some(&text) {
        std::fs::write(bindings, text)?;
    }
    Ok(())
}

#[cfg(feature = "shim")]
fn compile_shim() -> BuildResult {
    let headers = toolchain::find_plugin_headers(&env::var_os("CLONESCAN_GCC").unwrap_or("gcc".into()))?;
    println!("cargo::rerun-if-changed={}", headers.join("plugin-version.h").display());
    let mut shim = cc::Build::new();
    shim.cpp(true)
        .cpp_link_stdlib(None)
        .debug(false)
        .file("gcc-shim/shim.cc")
        .flag("-isystem")
        .flag(&headers);
    let objects = shim.flags(toolchain::SHIM_FLAGS).try_compile_intermediates()?;
    objects.iter().try_for_each(|object| toolchain::weaken_imports(object))?;
    Ok(cc::Build::new().objects(objects).try_compile("shim")?)
}

/// Builds the library without the shim or the command line tool, in a nested cargo run.
fn build_core_archive(out_dir: &Path, bindings: &Path) -> BuildResult<PathBuf> {
    for entry in std::fs::read_dir("src")?.flatten().filter(|entry| entry.file_name() != "cli") {
        println!("cargo::rerun-if-changed={}", entry.path().display());
    }
    let (target, target_dir) = (env::var("TARGET")?, out_dir.join("core"));
    let mut cargo =
        std::process::Command::new(env::var_os("CARGO").ok_or("CARGO is not set; build with cargo")?);
    cargo.args([
        "rustc",
        "--lib",
        "--crate-type=staticlib",
        "--profile=core",
        "--no-default-features",
        "--target",
        &target,
    ]);
    cargo
        .arg("--target-dir")
        .arg(&target_dir)
        .env("CLONESCAN_BINDINGS", bindings)
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"CARGO_FEATURE_"))
    {
        cargo.env_remove(name);
    }
    if !cargo.stdout(std::io::stderr()).status()?.success() {
        return Err("cannot build the plugin's static library".into());
    }
    Ok(target_dir.join(target).join("core/libclonescan.a"))
}
