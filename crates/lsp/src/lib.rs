//! What an editor asks about a script, and the language server that answers for `tollgate lsp`.
//!
//! | module | speaks of | uses |
//! |---|---|---|
//! | [`service`] | one text, and byte offsets in it | no file, thread or protocol, so it can run in a browser |
//! | `server` | documents, URIs, lines and columns | the Language Server Protocol, and files through the command |

#![forbid(unsafe_code)]

#[cfg(feature = "server")]
pub mod server;
pub mod service;
