//! Between `file:` URIs and paths. Editors spell one file in many ways, so a document keeps the URI that it came with.

use std::path::{Path, PathBuf};

use gen_lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The file that a URI names, if it names one on this machine whose path is UTF-8.
pub(super) fn to_path(uri: &Uri) -> Option<PathBuf> {
    let (_, rest) = uri.0.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let (host, path) = rest.strip_prefix("//").map_or(Some(("", rest)), |rest| Some(rest.split_at(rest.find('/')?)))?;
    let path = percent_decode_str(path).decode_utf8().ok()?;
    let path = match host {
        "" | "localhost" if cfg!(windows) => path.trim_start_matches('/').to_owned(),
        "" | "localhost" => path.into_owned(),
        _ if cfg!(windows) => format!("//{host}{path}"),
        _ => return None,
    };
    Some(PathBuf::from(path)).filter(|path| path.is_absolute())
}

/// The URI of an absolute path.
pub(super) fn from_path(path: &Path) -> Uri {
    let mut path = path.to_string_lossy().into_owned();
    if cfg!(windows) {
        path = path.replace(r"\\?\UNC\", "//").replace(r"\\?\", "").replace('\\', "/");
    }
    let (start, rest) = path.strip_prefix("//").map_or(("/", path.trim_start_matches('/')), |shared| ("", shared));
    Uri(format!("file://{start}{}", utf8_percent_encode(rest, ESCAPED)))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_file_gives_its_path() {
        for uri in ["file:///a%20b/%C3%A9.toll", "FILE://localhost/a b/é.toll", "file:/a%20b/%c3%a9.toll"] {
            assert_eq!(to_path(&uri.into()), Some("/a b/é.toll".into()), "{uri}");
        }
        for uri in ["", "untitled:Untitled-1", "file:", "file://", "file:a", "file://far/a", "file:///%ff", "git:/a"] {
            assert_eq!(to_path(&uri.into()), None, "{uri}");
        }
    }

    #[test]
    fn a_path_is_escaped() {
        assert_eq!(from_path(Path::new("/a b/100%#?é.toll")).0, "file:///a%20b/100%25%23%3F%C3%A9.toll");
    }
}
