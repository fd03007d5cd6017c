//! Finds modules beside the file that imports them.
//!
//! A file has one name, the first by which it was reached, however later paths spell it. So a module runs once, and a
//! cycle is seen as one.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tollgate::Resolver;

use crate::files::Script;

struct Known {
    name: String,
    path: PathBuf,
    /// Worked out for the main script only once it imports something.
    real: Option<PathBuf>,
}

/// The command's resolver. An importer that is no file imports from the working directory.
#[derive(Default)]
pub struct Imports(Mutex<Vec<Known>>);

impl Imports {
    /// A resolver that knows the main script.
    pub fn around(script: &Script) -> Self {
        let main = script.path.clone().map(|path| Known { name: script.name.clone(), path, real: None });
        Self(Mutex::new(main.into_iter().collect()))
    }

    fn known(&self) -> MutexGuard<'_, Vec<Known>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn path_of(&self, name: &str) -> PathBuf {
        self.known().iter().find(|file| file.name == name).map_or_else(|| name.into(), |file| file.path.clone())
    }
}

impl Resolver for Imports {
    fn locate(&self, path: &str, importer: &str) -> io::Result<String> {
        let joined = self.path_of(importer).parent().unwrap_or(Path::new("")).join(path);
        let path: PathBuf = joined.components().filter(|part| *part != Component::CurDir).collect();
        let name = path.display().to_string();
        let real = path.canonicalize().map_err(|error| io::Error::new(error.kind(), format!("{name}: {error}")))?;
        // Opening a pipe or a device could wait for ever.
        if !real.is_file() {
            return Err(io::Error::other(format!("{name} is not a file")));
        }
        let mut known = self.known();
        for file in known.iter_mut() {
            if *file.real.get_or_insert_with(|| file.path.canonicalize().unwrap_or_default()) == real {
                return Ok(file.name.clone());
            }
        }
        known.push(Known { name: name.clone(), path, real: Some(real) });
        Ok(name)
    }

    fn load(&self, name: &str) -> io::Result<String> {
        // A file that is called `-` is no standard input here.
        let path = Some(self.path_of(name)).filter(|path| path != Path::new("-")).unwrap_or_else(|| "./-".into());
        Script::read(&path).map(|script| script.text).map_err(|problem| io::Error::other(problem.to_string()))
    }
}
