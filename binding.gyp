{
  "target_defaults": {
    "include_dirs": ["native"],
    "cflags_cc!": ["-fno-exceptions", "-fno-rtti"],
    "cflags_cc": ["-fexceptions", "-fvisibility=hidden"],
    "conditions": [
      ["OS != 'win'", {
        "sources": ["native/posix/lineage.cc", "native/posix/scan.cc", "native/posix/spawn.cc"]
      }],
      ["OS == 'mac'", {
        "sources": [
          "native/macos/arguments.cc",
          "native/macos/process.cc",
          "native/macos/tree.cc",
          "native/posix/tracker.cc"
        ],
        "xcode_settings": {
          "GCC_ENABLE_CPP_EXCEPTIONS": "YES",
          "GCC_ENABLE_CPP_RTTI": "YES",
          "GCC_SYMBOLS_PRIVATE_EXTERN": "YES",
          "MACOSX_DEPLOYMENT_TARGET": "11.0"
        }
      }],
      ["OS == 'linux'", {
        "sources": [
          "native/linux/children.cc",
          "native/linux/process.cc",
          "native/linux/procfs.cc",
          "native/linux/tree.cc"
        ]
      }],
      ["OS == 'win'", {
        "sources": [
          "native/windows/job.cc",
          "native/windows/named_objects.cc",
          "native/windows/process.cc",
          "native/windows/process_handle.cc",
          "native/windows/runaways.cc",
          "native/windows/spawn.cc",
          "native/windows/tree.cc",
          "native/windows/win32.cc"
        ],
        "defines": ["NOMINMAX", "WIN32_LEAN_AND_MEAN"],
        "defines!": ["_HAS_EXCEPTIONS=0"],
        "libraries": ["-lntdll"],
        "msvs_settings": { "VCCLCompilerTool": { "ExceptionHandling": 1 } }
      }]
    ]
  },
  "conditions": [
    ["OS == 'win'", {
      "targets": [
        {
          "target_name": "oma-launcher",
          "type": "executable",
          "win_delay_load_hook": "false",
          "sources": ["native/windows/launcher.cc"]
        }
      ]
    }]
  ],
  "targets": [
    {
      "target_name": "oma",
      "include_dirs": ["<!(node -p \"require('node-addon-api').include_dir\")"],
      "defines": ["NAPI_VERSION=8", "NAPI_CPP_EXCEPTIONS", "NODE_ADDON_API_CPP_EXCEPTIONS_ALL", "NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS"],
      "sources": ["native/addon/addon.cc", "native/addon/keeper_handle.cc"],
      "conditions": [
        ["OS != 'win'", {
          "sources": ["native/posix/keeper_link.cc", "native/posix/lock.cc", "native/posix/self.cc", "native/posix/terminal.cc"]
        }],
        ["OS == 'mac'", {
          "sources": ["native/macos/cpu.cc", "native/macos/descriptors.cc"]
        }],
        ["OS == 'linux'", {
          "sources": ["native/linux/cpu.cc"],
          # Its threads may outlive the worker thread that loaded it.
          "ldflags": ["-Wl,-z,nodelete"]
        }],
        ["OS == 'win'", {
          "sources": [
            "native/windows/bindings.cc",
            "native/windows/cpu.cc",
            "native/windows/keeper_link.cc",
            "native/windows/lock.cc",
            "native/windows/self.cc",
            "native/windows/terminal.cc"
          ]
        }]
      ]
    },
    {
      "target_name": "oma-keeper",
      "type": "executable",
      "win_delay_load_hook": "false",
      "sources": [
        "native/keeper/bounded_log.cc",
        "native/keeper/keeper.cc",
        "native/keeper/main.cc",
        "native/keeper/output.cc",
        "native/keeper/protocol.cc"
      ],
      "conditions": [
        ["OS != 'win'", {
          "sources": [
            "native/posix/file.cc",
            "native/posix/kept_tree.cc",
            "native/posix/pipe.cc",
            "native/posix/platform.cc",
            "native/posix/replay.cc"
          ]
        }],
        ["OS == 'mac'", {
          "sources": ["native/macos/platform.cc", "native/posix/tracked_tree.cc"]
        }],
        ["OS == 'linux'", {
          "sources": ["native/linux/platform.cc"],
          # Loading libraries takes longer than all else that a keeper does. Not every system has the static ones.
          "link_settings": {
            "ldflags": [
              "<!@(sh native/linux/static-flags.sh)",
              "-Wl,--as-needed,--gc-sections"
            ]
          }
        }],
        ["OS == 'win'", {
          "sources": [
            "native/windows/file.cc",
            "native/windows/interrupt.cc",
            "native/windows/kept_tree.cc",
            "native/windows/leader.cc",
            "native/windows/pipe.cc",
            "native/windows/platform.cc",
            "native/windows/replay.cc"
          ]
        }]
      ]
    }
  ]
}
