//! `clonescan man`.

use std::io::Write;

use anyhow::Result;
use clap_mangen::Man;

/// Writes one manual page, with a section for each subcommand of `command`.
pub fn write_manual(command: clap::Command, out: &mut impl Write) -> Result<()> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    Man::new(command.clone()).render(out)?;
    for subcommand in command.get_subcommands() {
        let (page, mut sections) = (Man::new(subcommand.clone()), Vec::new());
        page.render_synopsis_section(&mut sections)?;
        page.render_options_section(&mut sections)?;
        let heading = format!(".SH \"CLONESCAN {}\"", subcommand.get_name().to_uppercase());
        let section =
            String::from_utf8(sections)?.replace(".SH SYNOPSIS", &heading).replace(".SH OPTIONS\n", "");
        out.write_all(section.as_bytes())?;
    }
    Ok(())
}
