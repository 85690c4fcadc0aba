# Given $root, says where things are. An installed package has no sources, and its folder may not be writable.
if [ -d "$root/services" ]; then
  tools=$root/.tools program=$root/dist/current/opav.js setup=$root/scripts/setup/main.ts
else
  tools=${XDG_DATA_HOME:-$HOME/.local/share}/opav program=$root/dist/package/opav.js setup=$root/dist/setup.js
fi

# Builds of Node such as conda-forge's lack a snapshot of their own start, which costs each process some 40 ms.
# One fits only the very Node that made it, whose time it carries. It is empty if that Node has its own or can make none.
snapshot=$tools/start.snapshot
# V8's last compiler costs opav more time than it saves. Node's own compiled code fits only the options that it was made
# with, so this one goes wherever the snapshot goes.
snapshot_option=--max-opt=2
has_snapshot() {
  [ -f "$snapshot" ] && [ ! "$snapshot" -nt "$tools/bin/node" ] && [ ! "$snapshot" -ot "$tools/bin/node" ]
}
