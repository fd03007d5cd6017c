// The tags of data. `rust/wire/mod.rs` describes the format.
export const NULL = 0;
export const FALSE = 1;
export const TRUE = 2;
export const SMALL = 3;
export const INT = 4;
export const FLOAT = 5;
export const TEXT = 6;
export const DECIMAL = 7;
export const LIST = 8;
export const OBJECT = 9;
export const MAP = 10;
export const HANDLE = 11;
export const CALLBACK = 12;
export const BYTES = 13;
export const JSON_TEXT = 14;
export const DECIMAL_JSON = 15;
