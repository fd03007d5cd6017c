//! Finds the schema in a file that holds more: an OpenAPI document, a Kubernetes CustomResourceDefinition, or several.

use percent_encoding::percent_decode_str;
use serde_json::Value as Json;
use tollgate_primitives::clip;

use super::Reading;

/// The most schemas that a message lists.
const MOST_LISTED: usize = 1000;

/// Where files keep their named schemas.
const SHELVES: [&str; 3] = ["/components/schemas", "/definitions", "/$defs"];

/// The schemas at a pointer, of which data must fit one. There are several only for the versions of a custom resource.
pub(super) fn schemas<'a>(document: &'a Json, pointer: &str) -> Reading<Vec<&'a Json>> {
    let found =
        document.pointer(pointer).or_else(|| document.pointer(&percent_decode_str(pointer).decode_utf8_lossy()));
    let Some(found) = found else {
        let choice = choice(document).map(|choice| format!("; {choice}")).unwrap_or_default();
        return Err(format!("the file has nothing at #{pointer}{choice}"));
    };
    if ["openapi", "swagger"].iter().any(|key| found.get(key).is_some_and(|version| !version.is_object())) {
        let choice = choice(found).unwrap_or_else(|| "it names none under components".to_owned());
        return Err(format!("this is an OpenAPI document and not one schema; {choice}"));
    }
    match resources(found)[..] {
        _ if is_resource(found) => versions(found),
        [] => Ok(vec![found]),
        [(_, only)] => versions(only),
        _ => Err(format!("this defines several custom resources; {}", choice(found).unwrap_or_default())),
    }
}

/// The advice to pick one of the schemas that a file names, if it names any.
pub(super) fn choice(document: &Json) -> Option<String> {
    let shelved = SHELVES.iter().flat_map(|shelf| {
        let names = document.pointer(shelf).and_then(Json::as_object).into_iter().flat_map(|all| all.keys());
        names.map(move |name| format!("#{shelf}/{}", name.replace('~', "~0").replace('/', "~1")))
    });
    let defined = resources(document).into_iter().map(|(pointer, resource)| {
        format!("#{pointer} ({})", clip(resource["spec"]["names"]["kind"].as_str().unwrap_or("unnamed")))
    });
    let mut all = shelved.chain(defined);
    let listed = all.by_ref().take(MOST_LISTED).collect::<Vec<_>>().join(", ");
    let more = Some(all.count()).filter(|&more| more > 0).map(|more| format!(" and {more} more")).unwrap_or_default();
    (!listed.is_empty()).then(|| format!("choose a schema by its pointer: {listed}{more}"))
}

fn is_resource(json: &Json) -> bool {
    json["kind"] == "CustomResourceDefinition"
}

/// The definitions of custom resources in a list of documents, or in a `List` as `kubectl` prints one, with their pointers.
fn resources(json: &Json) -> Vec<(String, &Json)> {
    let is_list = json["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
    let (pointer, all) = if is_list { ("/items", &json["items"]) } else { ("", json) };
    let found = all.as_array().into_iter().flatten().enumerate().filter(|(_, one)| is_resource(one));
    found.map(|(index, one)| (format!("{pointer}/{index}"), one)).collect()
}

/// The schemas of the versions that a custom resource is served in.
fn versions(resource: &Json) -> Reading<Vec<&Json>> {
    // Older definitions have one schema for all versions.
    let (spec, name) = (&resource["spec"], "openAPIV3Schema");
    let shared = spec["validation"].get(name);
    let served = spec["versions"].as_array().into_iter().flatten().filter(|version| version["served"] != false);
    let own: Vec<_> = served.map(|version| version["schema"].get(name)).collect();
    let mut schemas: Vec<_> = own.iter().copied().flatten().collect();
    if own.is_empty() || own.contains(&None) {
        let lack = || format!("this CustomResourceDefinition needs an {name} for each version that it serves");
        schemas.push(shared.ok_or_else(lack)?);
    }
    schemas.dedup_by(|one, other| are_alike(one, other));
    Ok(schemas)
}

/// Whether two schemas differ in their descriptions at most.
fn are_alike(one: &Json, other: &Json) -> bool {
    match (one, other) {
        (Json::Object(one), Json::Object(other)) => {
            let counts = |(key, value): &(&String, &Json)| *key != "description" || !value.is_string();
            let is_matched = |(key, value): (&String, &Json)| {
                other.get(key).is_some_and(|own| if key == "const" { own == value } else { are_alike(value, own) })
            };
            // The lengths come first, so that the time is that of reading the smaller.
            one.len().abs_diff(other.len()) <= 1
                && one.iter().filter(counts).count() == other.iter().filter(counts).count()
                && one.iter().filter(counts).all(is_matched)
        }
        _ => one == other,
    }
}
