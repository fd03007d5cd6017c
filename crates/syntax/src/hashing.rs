//! The hasher of every table whose keys a script, an input or a schema can choose. Its key is secret, so that nobody can
//! choose keys which collide.
//!
//! Bare WebAssembly has no clock and no random addresses, from which foldhash and the standard library would take
//! theirs. There the key comes from whoever makes the instance, through `set_key`.

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub use foldhash::fast::RandomState;
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub use keyed::RandomState;
pub use keyed::set_key;

/// A map with that hasher.
pub type HashMap<K, V> = std::collections::HashMap<K, V, RandomState>;

/// A set with that hasher.
pub type HashSet<T> = std::collections::HashSet<T, RandomState>;

#[cfg_attr(not(all(target_family = "wasm", target_os = "unknown")), allow(dead_code))]
mod keyed {
    use std::hash::BuildHasher;
    use std::sync::OnceLock;
    use std::sync::atomic::{AtomicU32, Ordering};

    use foldhash::SharedSeed;
    use foldhash::fast::FoldHasher;

    /// What all tables share, and what each one's own seed is made from.
    static KEY: OnceLock<(SharedSeed, u64)> = OnceLock::new();

    /// Gives random bits to a platform that has none. It must come before the first table is made.
    pub fn set_key([shared, own]: [u64; 2]) {
        KEY.get_or_init(|| (SharedSeed::from_u64(shared), own));
    }

    /// The key of one table.
    #[derive(Clone, Debug)]
    pub struct RandomState {
        shared: &'static SharedSeed,
        own: u64,
    }

    impl Default for RandomState {
        fn default() -> Self {
            static TABLES: AtomicU32 = AtomicU32::new(0);
            let (shared, own) = KEY.get_or_init(|| (SharedSeed::global_random().clone(), 0));
            Self { shared, own: Self { shared, own: *own }.hash_one(TABLES.fetch_add(1, Ordering::Relaxed)) }
        }
    }

    impl BuildHasher for RandomState {
        type Hasher = FoldHasher<'static>;

        #[inline(always)]
        fn build_hasher(&self) -> Self::Hasher {
            FoldHasher::with_seed(self.own, self.shared)
        }
    }

    #[test]
    fn every_hash_depends_on_the_key_that_was_set() {
        set_key([7, 8]);
        let [first, second] = [RandomState::default(), RandomState::default()];
        let first_under = |shared, own| {
            let shared = &*Box::leak(Box::new(SharedSeed::from_u64(shared)));
            RandomState { shared, own: RandomState { shared, own }.hash_one(0_u32) }.hash_one("key")
        };
        assert_eq!(first.hash_one("key"), first_under(7, 8));
        assert!(![first_under(6, 8), first_under(7, 9), second.hash_one("key")].contains(&first.hash_one("key")));
    }
}
