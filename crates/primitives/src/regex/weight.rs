//! What a pattern costs, and the caps on it.
//!
//! The figures here and in the files that weigh a pattern are part of the price list: a change moves the cost of
//! scripts.

/// The longest pattern.
pub const MAX_PATTERN_BYTES: usize = 16_384;

/// The deepest syntax tree. A group, a repeat, an alternation, a sequence and a class are each a level.
pub const MAX_NESTING: u32 = 128;

/// The most capture groups.
pub const MAX_GROUPS: usize = 255;

/// Starting and ending a search, beyond the weight of one byte.
pub(super) const SEARCH_STEPS: u64 = 12;

/// Reading one byte of a replacement's template.
pub const TEMPLATE_STEPS_PER_BYTE: u64 = 8;

/// Appending one piece to a replacement's result, beyond its bytes.
pub const PIECE_STEPS: u64 = 3;

/// The bytes of such a piece that one step copies.
pub const COPIED_BYTES_PER_STEP: u64 = 4;

/// The steps of parsing and weighing a pattern of `bytes` bytes, or of refusing one that is too long.
pub const fn parse_steps(bytes: usize) -> u64 {
    let bytes = if bytes > MAX_PATTERN_BYTES { 0 } else { bytes as u64 };
    // The parser keeps group names in a sorted vector, which is quadratic.
    200 + 50 * bytes + bytes * bytes / 256
}

/// How much a search finds out about a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Only where it starts and ends.
    Whole,
    /// Also where each group does, which is dearer.
    Groups,
}

/// What compiling a pattern and searching with it take. The methods give upper bounds, and saturate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Weight {
    /// The steps of parsing and weighing: [`parse_steps`] of the pattern's length.
    pub parse_steps: u64,
    /// The steps of building, once parsed.
    pub build_steps: u64,
    /// The steps for each byte that a search reads in [`Mode::Whole`].
    pub search: u64,
    /// The steps for each byte that a search reads in [`Mode::Groups`].
    pub captures: u64,
    /// The capture groups, not counting the whole match.
    pub groups: usize,
    /// A bound on the bytes of the regex and of the scratch space that it needs.
    pub bytes: u64,
    /// A bound on those that building it takes.
    pub build_bytes: u64,
    /// Every match starts at the start of the text.
    pub(super) anchored: bool,
    /// The fewest characters in a match.
    pub shortest: u64,
    /// The most characters that a search reads past the end of its match.
    pub(super) overshoot: u64,
    /// The most later matches that a search reads into.
    pub(super) overlap: u64,
}

impl Weight {
    /// The caps, which are also the weight to assume of an unknown pattern.
    pub const MAX: Self = Self {
        parse_steps: parse_steps(MAX_PATTERN_BYTES),
        build_steps: 20_000_000,
        search: 50_000,
        captures: 100_000,
        groups: MAX_GROUPS,
        bytes: 16 << 20,
        build_bytes: 16 << 20,
        anchored: false,
        shortest: 0,
        overshoot: u64::MAX,
        overlap: u64::MAX,
    };

    /// Which cap this weight is over, if any.
    pub(super) fn excess(&self) -> Option<String> {
        if self.groups > MAX_GROUPS {
            Some(format!("it has over {MAX_GROUPS} groups"))
        } else if self.search > Self::MAX.search || self.captures > Self::MAX.captures {
            Some("it is too large with its repeats written out".into())
        } else if self.build_steps > Self::MAX.build_steps || self.bytes > Self::MAX.bytes {
            Some("it has too many repeats, Unicode classes or case-insensitive classes".into())
        } else {
            None
        }
    }

    /// The steps of both stages of compiling.
    pub fn compile_steps(&self) -> u64 {
        self.parse_steps + self.build_steps
    }

    /// The steps for each byte read.
    pub fn per_byte(&self, mode: Mode) -> u64 {
        match mode {
            Mode::Whole => self.search,
            Mode::Groups => self.captures,
        }
    }

    /// The most steps of `test`, `find` or `captures` on a text of `bytes` bytes.
    pub fn first_match_steps(&self, mode: Mode, bytes: u64) -> u64 {
        self.steps(mode, 1, bytes)
    }

    /// The most matches in a text of `bytes` bytes.
    pub fn most_matches(&self, bytes: u64) -> u64 {
        let apart = bytes.checked_div(self.shortest).unwrap_or(bytes.saturating_add(1));
        if self.anchored { apart.min(1) } else { apart }
    }

    /// How often one byte can be read in finding every match.
    pub fn most_reads(&self) -> u64 {
        // A character is read again by each search that ends just before it, and two can end together if one is empty.
        let rereads = self.overshoot.saturating_mul(if self.shortest == 0 { 2 } else { 1 });
        rereads.min(self.overlap).saturating_add(1)
    }

    /// The most steps of finding every match in a text of `bytes` bytes, or of splitting it. This is quadratic only if
    /// a search can read past any number of later matches.
    pub fn all_matches_steps(&self, mode: Mode, bytes: u64) -> u64 {
        if self.anchored {
            return self.first_match_steps(mode, bytes);
        }
        let searches = self.most_matches(bytes).saturating_add(u64::from(self.shortest > 0));
        let read = bytes.saturating_mul(self.most_reads().min(searches));
        self.steps(mode, searches, read.min(bytes.saturating_mul(bytes.saturating_add(1)).div_ceil(2).max(bytes)))
    }

    /// The most bytes in the result of `replace` on a text of `bytes` bytes with a template of `template_bytes`.
    pub fn replaced_bytes(&self, bytes: u64, template_bytes: u64) -> u64 {
        // A reference takes at least two bytes, and over all the matches gives at most the whole text.
        let quoted = bytes.saturating_mul((template_bytes / 2).max(1));
        quoted.saturating_add(self.most_matches(bytes).saturating_mul(template_bytes))
    }

    /// The most steps of `replace` on a text of `bytes` bytes with a template of `template_bytes`.
    pub fn replace_steps(&self, bytes: u64, template_bytes: u64) -> u64 {
        let pieces = self.most_matches(bytes).saturating_mul(template_bytes.saturating_add(1)).saturating_add(1);
        self.all_matches_steps(Mode::Groups, bytes)
            .saturating_add(template_bytes.saturating_mul(TEMPLATE_STEPS_PER_BYTE))
            .saturating_add(pieces.saturating_mul(PIECE_STEPS))
            .saturating_add(self.replaced_bytes(bytes, template_bytes).div_ceil(COPIED_BYTES_PER_STEP))
    }

    fn steps(&self, mode: Mode, searches: u64, bytes_read: u64) -> u64 {
        let reading = bytes_read.saturating_add(searches).saturating_mul(self.per_byte(mode));
        reading.saturating_add(searches.saturating_mul(SEARCH_STEPS))
    }
}
