extends: default
libraries: [{library: levels.rql}]
