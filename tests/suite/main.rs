//! Tests of the whole way from source to result.

mod deep;
mod limits;
mod long;
mod memory;
mod properties;
mod scripts;
mod wide;

/// The stack that no script may overflow.
const STACK_BYTES: usize = 2 << 20;

/// Runs a check of each case on a thread with a small stack, and names all the cases that fail.
fn check_each<T: Send>(cases: impl IntoIterator<Item = (String, T)>, check: impl Fn(T) + Sync) {
    let (mut count, mut failed) = (0, Vec::new());
    for (name, case) in cases {
        let thread = std::thread::Builder::new().name(name.clone()).stack_size(STACK_BYTES);
        if std::thread::scope(|scope| thread.spawn_scoped(scope, || check(case)).unwrap().join().is_err()) {
            failed.push(name.clone());
        }
        count += 1;
    }
    assert!(count > 0 && failed.is_empty(), "of {count} cases, these fail: {failed:?}");
}

/// A piece of source for each number below `count`, with the number in place of `#` and its successor in place of `@`.
fn series(count: usize, piece: &str, separator: &str) -> String {
    let numbered = |number: usize| piece.replace('#', &number.to_string()).replace('@', &(number + 1).to_string());
    (0..count).map(numbered).collect::<Vec<_>>().join(separator)
}

/// Compiles a script that must compile.
fn compile(source: &str) -> tollgate_tests::Script {
    tollgate_tests::Script::new(source).unwrap_or_else(|error| panic!("{}", error.message))
}
