//! The operations on numbers, times and regexes that need no heap.

#![forbid(unsafe_code)]
