//! Inline caches. A site maps the keys that it has seen (shapes, types or callees) to what its instruction worked out
//! for them. Entries hold ids and never heap offsets, so they outlive collections and runs. They never touch a price.

use tollgate_bytecode::SiteId;

/// The state of a site, which picks the path that runs there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeCost {
    /// It needs no dispatch.
    None,
    /// It has never run.
    Uninitialized,
    /// It has seen one key.
    Monomorphic,
    /// It has seen two to four.
    Polymorphic,
    /// It has seen a fifth, and uses the shared table for good.
    Megamorphic,
}

impl NodeCost {
    /// The state of a site with this many entries.
    pub fn from_count(entries: usize) -> Self {
        match entries {
            0 => Self::Uninitialized,
            1 => Self::Monomorphic,
            _ => Self::Polymorphic,
        }
    }

    /// Whether it has dispatched on nothing.
    pub fn is_trivial(self) -> bool {
        matches!(self, Self::None | Self::Uninitialized)
    }

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        ["none", "uninitialized", "monomorphic", "polymorphic", "megamorphic"][self as usize]
    }
}

const WAYS: usize = 4;
const SHARED_ENTRIES: usize = 2048;
/// How far apart the entries of two sites start. As the table over the golden ratio, it spreads any run of sites evenly.
const SITE_STRIDE: u32 = 1265;

/// The key of an entry that is not in use.
const UNUSED: u32 = u32::MAX;
/// The first key of a megamorphic site.
const MEGAMORPHIC: u32 = u32::MAX - 1;

#[derive(Clone, Copy)]
struct Entries {
    keys: [u32; WAYS],
    targets: [u32; WAYS],
}

impl Entries {
    const EMPTY: Self = Self { keys: [UNUSED; WAYS], targets: [0; WAYS] };
}

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Shared {
    site: u32,
    key: u32,
    target: u32,
}

/// What has happened at a site, as far as its slow path knows.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    pub(crate) misses: u64,
    /// For an operator, how often it has left its fast path.
    pub(crate) slow_runs: u64,
}

/// Every site of one VM.
pub(crate) struct Caches {
    sites: Vec<Entries>,
    /// Direct-mapped, and not allocated until a site needs it.
    shared: Option<Box<[Shared; SHARED_ENTRIES]>>,
    pub(crate) counts: Vec<Counts>,
    /// If not, nothing is ever recorded, so every look-up misses.
    pub(crate) enabled: bool,
}

#[inline(always)]
fn shared_place(site: usize, key: u32) -> usize {
    (site as u32).wrapping_mul(SITE_STRIDE).wrapping_add(key) as usize % SHARED_ENTRIES
}

#[cold]
#[inline(never)]
fn empty_shared() -> Box<[Shared; SHARED_ENTRIES]> {
    Box::new([Shared { site: 0, key: UNUSED, target: 0 }; SHARED_ENTRIES])
}

impl Caches {
    pub(crate) fn new(enabled: bool) -> Self {
        Self { sites: Vec::new(), shared: None, counts: Vec::new(), enabled }
    }

    /// Makes room for the sites of a program that has grown.
    pub(crate) fn cover(&mut self, sites: usize) {
        self.sites.resize(sites, Entries::EMPTY);
        self.counts.resize(sites, Counts::default());
    }

    pub(crate) fn flush(&mut self) {
        self.sites.fill(Entries::EMPTY);
        self.shared = None;
    }

    /// What the site of this index has recorded for a key.
    #[inline(always)]
    pub(crate) fn get(&self, site: usize, key: u32) -> Option<u32> {
        let Entries { keys, targets } = self.sites.get(site)?;
        if keys[0] == key {
            return Some(targets[0]);
        }
        if keys[0] == MEGAMORPHIC {
            let entry = &self.shared.as_ref()?[shared_place(site, key)];
            (entry.key == key && entry.site == site as u32).then_some(entry.target)
        } else {
            // Which entry fits is as hard to predict as the data, so it is worked out without a branch.
            let way = usize::from(keys[1] == key) + 2 * usize::from(keys[2] == key) + 3 * usize::from(keys[3] == key);
            (way != 0).then_some(targets[way % WAYS])
        }
    }

    /// What a site has recorded for a key, or else what `miss` works out, which it records.
    #[inline(always)]
    pub(crate) fn get_or_record(&mut self, site: SiteId, key: u32, miss: impl FnOnce() -> u32) -> u32 {
        self.get(site.index(), key).unwrap_or_else(|| self.record(site, key, miss()))
    }

    /// Records what a miss has worked out, and gives it back.
    pub(crate) fn record(&mut self, site: SiteId, key: u32, target: u32) -> u32 {
        self.counts[site.index()].misses += 1;
        if !self.enabled {
            return target;
        }
        let entries = &mut self.sites[site.index()];
        match entries.keys.iter().position(|&known| known == UNUSED).filter(|_| entries.keys[0] != MEGAMORPHIC) {
            Some(way) => (entries.keys[way], entries.targets[way]) = (key, target),
            None => {
                entries.keys = [MEGAMORPHIC, UNUSED, UNUSED, UNUSED];
                let shared = self.shared.get_or_insert_with(empty_shared);
                shared[shared_place(site.index(), key)] = Shared { site: site.index() as u32, key, target };
            }
        }
        target
    }

    pub(crate) fn state(&self, site: SiteId) -> NodeCost {
        match self.sites[site.index()].keys {
            [MEGAMORPHIC, ..] => NodeCost::Megamorphic,
            keys => NodeCost::from_count(keys.iter().filter(|&&key| key != UNUSED).count()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sites_that_are_near_one_another_share_no_entry_for_a_run_of_shapes() {
        let places = (0..34).flat_map(|site| (0..24).map(move |key| shared_place(site, key)));
        assert_eq!(places.collect::<std::collections::BTreeSet<_>>().len(), 34 * 24);
    }

    #[test]
    fn a_site_moves_through_its_states_and_keeps_answering() {
        use NodeCost::*;
        let (mut caches, site) = (Caches::new(true), SiteId::new(0));
        caches.cover(1);
        assert!(caches.state(site).is_trivial());
        for (key, state) in (0..).zip([Monomorphic, Polymorphic, Polymorphic, Polymorphic, Megamorphic, Megamorphic]) {
            assert_eq!(caches.get(0, key), Option::None);
            caches.record(site, key, key + 10);
            assert_eq!((caches.state(site), caches.get(0, key)), (state, Some(key + 10)));
            assert_eq!(caches.get(0, 0), (state != Megamorphic).then_some(10));
        }
        caches.flush();
        assert_eq!(caches.state(site), Uninitialized);
    }

    #[test]
    fn caches_that_are_off_record_nothing() {
        let (mut caches, site) = (Caches::new(false), SiteId::new(0));
        caches.cover(1);
        assert_eq!((caches.record(site, 1, 7), caches.get(0, 1)), (7, None));
    }
}
