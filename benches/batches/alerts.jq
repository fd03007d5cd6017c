(.samples | max) as $peak
| {device, $peak, frosts: (.samples | map(select(. < 0)) | length), alert: ($peak > 850 or .battery < 10)}
