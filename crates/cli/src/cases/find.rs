//! Pairs each `NAME.test.yaml`, `.yml` or `.json` with the `NAME.toll` beside it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::problem::Problem;
use crate::{files, terminal};

const ENDINGS: [&str; 3] = ["test.yaml", "test.yml", "test.json"];

/// A file of cases, and the rule that they are for.
pub struct Pair {
    pub cases: PathBuf,
    pub rule: PathBuf,
}

/// The pairs that some paths stand for, each once. A path that stands for none is a problem, since a test that is
/// silently not run looks like one that has passed.
pub fn pairs(paths: &[PathBuf]) -> Result<Vec<Pair>, Problem> {
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    for path in paths {
        let about = path.metadata().map_err(|error| Problem::unreadable(&path.display().to_string(), &error))?;
        let found = if about.is_dir() { within(path)? } else { named(path) };
        if found.is_empty() {
            let message = "found no cases: they go in NAME.test.yaml or NAME.test.json, beside the rule NAME.toll";
            return Err(Problem::unusable(message, &files::name(path), None, None));
        }
        all.extend(found.into_iter().filter(|pair| seen.insert(identity(&pair.cases))));
    }
    Ok(all)
}

/// The same for any spelling of a folder. Two links to one file of cases stay apart, since each has its own rule.
fn identity(path: &Path) -> PathBuf {
    let folder = Path::new(".").join(path).with_file_name(".").canonicalize();
    folder.map_or_else(|_| path.to_owned(), |folder| folder.join(path.file_name().unwrap_or_default()))
}

/// The pair of a file that is named as one of cases. Its rule need not exist.
fn pair_of(cases: &Path) -> Option<Pair> {
    let name = cases.file_name()?.to_str()?;
    let before = |ending: &&str| {
        let (stem, end) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
        (stem.ends_with('.') && end.eq_ignore_ascii_case(ending)).then_some(stem)
    };
    let stem = ENDINGS.iter().find_map(before)?;
    Some(Pair { cases: cases.to_owned(), rule: cases.with_file_name(format!("{stem}toll")) })
}

/// The pairs of a file of cases, or of a rule.
fn named(path: &Path) -> Vec<Pair> {
    let beside = ENDINGS.iter().map(|ending| path.with_extension(ending)).filter(|cases| cases.is_file());
    let of_rule = || beside.map(|cases| Pair { cases, rule: path.to_owned() }).collect();
    pair_of(path).map_or_else(of_rule, |pair| vec![pair])
}

fn within(folder: &Path) -> Result<Vec<Pair>, Problem> {
    let mut found = Vec::new();
    for path in files::within(folder) {
        let path = &path?;
        match pair_of(path).filter(|_| path.is_file()) {
            Some(pair) if pair.rule.is_file() => found.push(pair),
            // It may be another tool's, such as `tsconfig.test.json`.
            Some(Pair { cases, rule }) => {
                terminal::warn(&format!("{} is not run, since there is no {}", cases.display(), rule.display()));
            }
            None => {}
        }
    }
    Ok(found)
}
