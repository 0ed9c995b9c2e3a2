name: fixture
params: {n: 1}
sweep: {n: [1, 2]}
stages:
  top:
    in: {lines: ./input.txt}
    with: {n: $n}
    run: |
      echo sorting
      sort "$lines" | sed -n "1,${n}p" > "$out/top.txt"
      echo "{\"lines\": $n}" > "$out/metrics.json"
  all:
    in: {tops: top}
    gather: n
    run: cat "$tops"/*/top.txt > "$out/all.txt"
