//! Runs the Rust snippets of the manual as doctests.

#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
struct Embedding;

#[cfg(doctest)]
#[doc = include_str!("../../docs/checking.md")]
struct Checking;

#[cfg(doctest)]
#[doc = include_str!("../../docs/schemas.md")]
struct Schemas;

#[cfg(doctest)]
#[doc = include_str!("../../docs/plugins.md")]
struct Plugins;

#[cfg(doctest)]
#[doc = include_str!("../../docs/tools.md")]
struct Tools;

#[cfg(doctest)]
#[doc = include_str!("../../docs/journals.md")]
struct Journals;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
