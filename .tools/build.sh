# Shared by the run scripts. Whatever it prints goes to standard error, and it reads no standard input.
# shellcheck shell=bash disable=SC2034

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cores=$(getconf _NPROCESSORS_ONLN)

program_packages=(ninja-build libeigen3-dev libcli11-dev nlohmann-json3-dev libcsv-dev)
mpi_packages=(libopenmpi-dev openmpi-bin)
test_packages=("${program_packages[@]}" "${mpi_packages[@]}" catch2 chromium git)
benchmark_packages=("${program_packages[@]}" "${mpi_packages[@]}" libbenchmark-dev libceres-dev)

# install_packages NAME...: installs those that are missing. Where it cannot, CMake finds or fetches what it needs.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local installed package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package};' "$@" 2>/dev/null || true)
  for package; do
    [[ ";$installed" == *";installed $package;"* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}"
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update || true # One unreachable source must not stop the rest.
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" || echo "Could not install them; going on without."
} </dev/null >&2

# configure FOLDER OPTION...: configures build/FOLDER, unless it already is, for this checkout and these options.
configure() {
  local folder=$root/build/$1
  # -O3 makes Eigen slower to compile, and no faster.
  local options=(-S "$root" -B "$folder" -DCMAKE_BUILD_TYPE=Release "-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG" "${@:2}")
  if command -v ninja >/dev/null; then options+=(-G Ninja); fi
  local settings="${options[*]} ${CXX-} ${CXXFLAGS-}"
  [[ -f $folder/settings && $(<"$folder/settings") == "$settings" ]] && return
  cmake --fresh --log-level=WARNING "${options[@]}"
  echo "$settings" >"$folder/settings"
} </dev/null >&2

# build FOLDER TARGET OPTION...: brings a target up to date, silently if it is. Runs in one folder take turns.
build() {
  mkdir -p "$root/build/$1"
  (
    if command -v flock >/dev/null; then flock 9; fi
    configure "$1" "${@:3}"
    cmake --build "$root/build/$1" --target "$2" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$cores}" |
      sed -u -e '/Re-checking globbed directories/d' -e '/no work to do/d'
  ) 9>"$root/build/$1/lock"
} </dev/null >&2
