tasks:
  - id: passes
    agent: writer
    task: Write 42 to right.txt
    verify: [node, check.js, right.txt]

  - id: keeps-failing
    agent: writer
    task: Write 41 to wrong.txt
    verify: [node, check.js, wrong.txt]
    retries: 100 # it is the deadline that ends them

  - id: leaves-a-daemon
    agent: operator
    task: Start a daemon and wait
