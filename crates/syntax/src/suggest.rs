//! "Did you mean".

/// Longer names are ignored, which bounds the work for each candidate.
const MOST_BYTES: usize = 64;

/// The candidate that `wanted` is most likely a slip for, if any is near enough. Of equally near ones, the first.
///
/// Case and underscores count for nothing, so `startsWith` finds `starts_with`. Beyond that, one edit is allowed for
/// every three characters.
pub fn closest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if wanted.len() > MOST_BYTES {
        return None;
    }
    let fold = |name: &str| name.chars().filter(|&c| c != '_').flat_map(char::to_lowercase).collect::<String>();
    let folded = fold(wanted);
    let length = folded.chars().count();
    let distance_to = |candidate: &str| {
        let other = fold(candidate);
        let other_length = other.chars().count();
        let most_edits = length.max(other_length) / 3;
        let is_in_reach = length.abs_diff(other_length) <= most_edits;
        is_in_reach.then(|| strsim::osa_distance(&folded, &other)).filter(|&edits| edits <= most_edits)
    };
    let usable = candidates.into_iter().filter(|&candidate| candidate.len() <= MOST_BYTES && candidate != wanted);
    let near = usable.filter_map(|candidate| Some((distance_to(candidate)?, candidate)));
    near.min_by_key(|&(edits, _)| edits).map(|(_, candidate)| candidate)
}
