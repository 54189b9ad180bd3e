//! Parses and edits arbitrary text, which inline assembly can put into a function. The first byte selects the
//! architecture.
#![no_main]

use clonescan::arch;
use clonescan::asm::listing::Listing;
use clonescan::asm::{self, CodeStore, Editor, FunctionText, Referent, Referents};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, body)) = data.split_first() else { return };
    let (_, architecture) = arch::ARCHITECTURES[usize::from(choice) % arch::ARCHITECTURES.len()];
    let dialect = architecture.get_dialect(choice > 127);
    let text = [b"f:\n", body].concat();
    let Some(listing) = Listing::parse(&text, "f", dialect) else { return };
    let referents = Referents::from_iter([
        (b"g".into(), Referent::Function("g".into())),
        (b".LC0".into(), Referent::Constant(vec![1])),
        (b"x".into(), Referent::Data { is_public: false }),
    ]);
    let normalized = asm::normalize_function(&listing, &referents, dialect);
    CodeStore::default().intern_function(&listing, &normalized, 0, dialect);
    asm::add_size_symbols(&text, "f", 0);
    if asm::find_strip_blocker(&listing).is_none() {
        let mut editor = Editor::new(vec![text.as_slice().into(), body.into()], dialect, Some(4));
        editor.remove_function(FunctionText { symbol: "f", chunk_index: 0 }, Some("g"), false);
        drop(editor.finish());
    }
});
