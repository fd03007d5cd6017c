(.parcels | map([.grams, (.size.length * .size.width * .size.height / 5 | floor)] | max) | add) as $grams
| (if .recipient.country == "DE" or .recipient.country == "DK" then 1 else 3 end) as $zone
| {id, $grams, cents: (($grams * $zone / 20 | floor) + if .express then 900 else 0 end)}
