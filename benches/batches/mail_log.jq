(.text | capture("@(?<domain>[a-z.]+)> delay=(?<delay>[0-9]+) status=(?<status>[a-z]+)")) as $found
| {queue, domain: $found.domain, slow: (($found.delay | tonumber) > 5000), failed: ($found.status == "bounced")}
