//! The files that a profile can be written to.

use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::Args;
use indicatif::HumanCount;
use inferno::flamegraph;

use crate::files;
use crate::problem::Problem;

#[derive(Args)]
pub struct ProfileFiles {
    /// Write the stacks in folded form, one to a line with its cost
    #[arg(long, value_name = "OUT")]
    folded: Option<PathBuf>,
    /// Write a flame graph, as an SVG file that needs no other
    #[arg(long, value_name = "OUT.svg")]
    flamegraph: Option<PathBuf>,
}

impl ProfileFiles {
    pub fn are_wanted(&self) -> bool {
        self.folded.is_some() || self.flamegraph.is_some()
    }

    pub fn refuse_standard_output(&self) -> Result<(), Problem> {
        if [&self.folded, &self.flamegraph].into_iter().flatten().any(|path| files::is_standard_input(path)) {
            return Err(Problem::usage("standard output holds the profile; name a file to write in place of -"));
        }
        Ok(())
    }

    /// Writes the profile of the script that has this name.
    pub fn save(&self, profile: &tollgate::Profile, name: &str) -> Result<(), Problem> {
        save(self.folded.as_deref(), || Ok(profile.folded().into_bytes()))
            .and(save(self.flamegraph.as_deref(), || flame_graph(profile, name)))
    }
}

fn save(path: Option<&Path>, content: impl FnOnce() -> io::Result<Vec<u8>>) -> Result<(), Problem> {
    let Some(path) = path else { return Ok(()) };
    let written = content().and_then(|bytes| fs::write(path, bytes));
    written.map_err(|error| Problem::usage(&format!("cannot write {}: {error}", path.display())))
}

fn flame_graph(profile: &tollgate::Profile, name: &str) -> io::Result<Vec<u8>> {
    if profile.cost() == 0 {
        return Err(io::Error::other("the run cost nothing, so there is no flame graph"));
    }
    let mut options = flamegraph::Options::default();
    options.title = format!("{}: {} units", tollgate_syntax::one_line(name, 80), HumanCount(profile.cost()));
    options.count_name = "units".to_owned();
    options.name_type = "Scope:".to_owned();
    // A name picks its colour, so one profile always gives the same file.
    options.deterministic = true;
    // The default palette has reds too dark to read a name on.
    options.colors = flamegraph::Palette::Basic(flamegraph::color::BasicPalette::Aqua);
    options.text_truncate_direction = flamegraph::TextTruncateDirection::Right;
    let mut svg = Vec::new();
    flamegraph::from_lines(&mut options, profile.folded().lines(), &mut svg)?;
    Ok(svg)
}
