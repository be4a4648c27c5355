extends: levels.yaml
insert:
  - {library: build/libreciprocal.so, switch: RECIPROCAL}
