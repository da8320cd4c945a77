backward: true
