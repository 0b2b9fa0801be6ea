# A hub and any number of builders. docs/hub.md says how to run it.

variable "builders" {
  description = "Each builder's name, and the Nomad node that keeps its clone, build folder and results."
  type        = map(string)
}

variable "hub_node" {
  description = "The Nomad node that keeps the hub's database."
  type        = string
}

variable "hub_url" {
  description = "Where builders and people reach the hub."
  type        = string
}

variable "hub_port" {
  type    = number
  default = 8080
}

variable "tables" {
  description = "A folder with hub.toml and BUILDER.toml: all tables but [web], [hub] and [[builder]]."
  type        = string
}

variable "state_root" {
  description = "Each builder's state is in the folder of its name below this one."
  type        = string
  default     = "/var/lib/trunkwatch"
}

variable "hub_state" {
  type    = string
  default = "/var/lib/trunkwatch-hub"
}

variable "builder_user" {
  type    = string
  default = "trunkwatch"
}

variable "hub_user" {
  description = "Not the builders' user, so that no build on its node can read its tokens."
  type        = string
  default     = "trunkwatch-hub"
}

variable "binary" {
  type    = string
  default = "/usr/bin/trunkwatch"
}

variable "builder_cpu" {
  description = "In MHz."
  type        = number
  default     = 4000
}

variable "builder_memory" {
  description = "In MB, for the compilers and tests too."
  type        = number
  default     = 8192
}

job "trunkwatch" {
  # Any node's own disk holds the state, so each group is tied to its node, and is placed there anew for ever.
  reschedule {
    unlimited      = true
    delay          = "5s"
    delay_function = "exponential"
    max_delay      = "2m"
  }

  # Without a deployment, one builder's dead node doesn't hold up the others' updates or rescheduling.
  update {
    max_parallel = 0
  }

  group "hub" {
    constraint {
      attribute = "${node.unique.name}"
      value     = var.hub_node
    }

    restart {
      attempts = 0
      mode     = "fail"
    }

    network {
      port "http" {
        static = var.hub_port
      }
    }

    service {
      name     = "trunkwatch-hub"
      provider = "nomad"
      port     = "http"

      check {
        type     = "http"
        path     = "/healthz"
        interval = "30s"
        timeout  = "15s"
      }
    }

    task "serve" {
      driver       = "raw_exec"
      user         = var.hub_user
      kill_signal  = "SIGTERM"
      kill_timeout = "30s"

      config {
        command = var.binary
        args    = ["serve", "--config", "${NOMAD_TASK_DIR}/trunkwatch.toml"]
      }

      template {
        destination = "local/trunkwatch.toml"
        data        = <<-TOML
          state_dir = "${var.hub_state}"

          [web]
          listen = "{{ env "NOMAD_ADDR_http" }}"
          public_url = "${var.hub_url}"
          {{ with nomadVar "nomad/jobs/trunkwatch/hub" }}{{ if index . "ADMIN_TOKEN" }}token_env = "ADMIN_TOKEN"{{ end }}{{ end }}
          %{for name in keys(var.builders)}
          [[builder]]
          name = "${name}"
          token_env = "TOKEN_${replace(name, "-", "_")}"
          %{endfor}
          ${file("${var.tables}/hub.toml")}
        TOML
      }

      template {
        destination = "secrets/environment"
        perms       = "0600"
        env         = true
        data        = <<-ENV
          {{ with nomadVar "nomad/jobs/trunkwatch/hub" }}{{ range .Tuples }}{{ .K }}={{ .V | toJSON }}
          {{ end }}{{ end }}
        ENV
      }

      resources {
        cpu    = 500
        memory = 1024
      }
    }
  }

  dynamic "group" {
    for_each = var.builders
    labels   = ["builder-${group.key}"]

    content {
      constraint {
        attribute = "${node.unique.name}"
        value     = group.value
      }

      restart {
        attempts = 0
        mode     = "fail"
      }

      network {
        port "http" {}
      }

      service {
        name     = "trunkwatch-builder"
        provider = "nomad"
        port     = "http"
        tags     = [group.key]

        check {
          type     = "http"
          path     = "/healthz"
          interval = "30s"
          timeout  = "15s"

          check_restart {
            limit = 10
            grace = "5m"
          }
        }
      }

      task "run" {
        driver       = "raw_exec"
        user         = var.builder_user
        kill_signal  = "SIGTERM"
        kill_timeout = "30s"

        config {
          command = var.binary
          args    = ["run", "--config", "${NOMAD_TASK_DIR}/trunkwatch.toml"]
        }

        template {
          destination = "local/trunkwatch.toml"
          data        = <<-TOML
            name = "${group.key}"
            state_dir = "${var.state_root}/${group.key}"

            [web]
            listen = "{{ env "NOMAD_ADDR_http" }}"

            [hub]
            url = "${var.hub_url}"
            token_env = "HUB_TOKEN"

            ${file("${var.tables}/${group.key}.toml")}
          TOML
        }

        template {
          destination = "secrets/environment"
          perms       = "0600"
          env         = true
          data        = <<-ENV
            {{ with nomadVar "nomad/jobs/trunkwatch/builder-${group.key}" }}{{ range .Tuples }}{{ .K }}={{ .V | toJSON }}
            {{ end }}{{ end }}
          ENV
        }

        resources {
          cpu    = var.builder_cpu
          memory = var.builder_memory
        }
      }
    }
  }
}
