hub_node = "node-1"
hub_url  = "https://bots.example.org"
tables   = "example"

builders = {
  linux = "node-2"
  mac   = "node-3"
}
