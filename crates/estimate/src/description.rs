//! What the analysis knows of a value, in plain numbers and for use outside it.

/// The values that something may be at one point of a run. Limits are inclusive, and infinite where there is none.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Description {
    /// What `type` may give for it, with `true` and `false` in place of `bool`. With `anything`, it may be any value.
    pub types: Vec<String>,
    /// The least and the greatest number that it may be, other than `nan`.
    pub numbers: (f64, f64),
    /// Whether a number may have a fraction.
    pub fraction: bool,
    /// Whether a float may be `nan`.
    pub nan: bool,
    /// The fewest and the most characters of a string.
    pub characters: (f64, f64),
    /// The most bytes of a string.
    pub bytes: f64,
    /// The strings that it may be, if they are few.
    pub strings: Option<Vec<String>>,
    /// What a list or range may hold. It is left out below the first few levels, as is `map`.
    pub list: Option<Box<Holding>>,
    /// What a map may hold.
    pub map: Option<Box<Holding>>,
    /// The most values in it, itself and the keys of maps included.
    pub all_nodes: f64,
    /// The most bytes of all the strings in it.
    pub all_bytes: f64,
}

/// What a list or a map may hold.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Holding {
    /// The fewest and the most items or keys.
    pub len: (f64, f64),
    /// Every item of a list, if they are told apart.
    pub positions: Vec<Description>,
    /// The keys of a map that are told apart, each with its value and whether it is sure to be there.
    pub fields: Vec<(String, Description, bool)>,
    /// Any other key.
    pub keys: Description,
    /// Any item, or the value of any other key.
    pub items: Description,
}
