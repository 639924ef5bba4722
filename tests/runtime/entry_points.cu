// Looks up every call that a toolkit's headers declare. It is plain C++, linked with nothing of
// CUDA's. Arguments: the runtime's library, cudaTypedefs.h, and the other headers preprocessed.
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <string>

using std::string;

static unsigned checks, failures;

static void expect(bool holds, const string &what) {
    checks++;
    failures += !holds;
    if (!holds)
        printf("wrong: %s\n", what.c_str());
}

// The identifiers that are followed by the character.
static std::set<string> names_before(const char *path, char next) {
    std::stringstream contents;
    contents << std::ifstream(path).rdbuf();
    string text = contents.str(), word;
    std::set<string> names;
    for (char c : text) {
        if (isalnum(c) || c == '_') {
            word += c;
            continue;
        }
        if (c == next)
            names.insert(word);
        word.clear();
    }
    return names;
}

// A call's first version has its plain name, the second ends in _v2, and so on.
static void check_versions(void *driver, const char *typedefs) {
    auto find = (int (*)(const char *, void **, int, unsigned long, int *))dlsym(
        driver, "cuGetProcAddress_v2");
    std::map<string, std::set<int>> versions;
    std::map<string, std::map<int, string>> twins;
    for (const string &type : names_before(typedefs, ')')) {
        char name[100], twin[8] = "";
        int version;
        if (sscanf(type.c_str(), "PFN_%99[^_]_v%d%7s", name, &version, twin) < 2)
            continue;
        if (*twin)
            twins[name][version] = twin;
        else
            versions[name].insert(version);
    }
    for (const auto &[name, all] : versions) {
        auto check = [&, &name = name, &all = all](int version, const string &twin) {
            int rank = std::distance(all.begin(), all.upper_bound(version)), outcome = -1;
            string symbol = name + (rank > 1 ? "_v" + std::to_string(rank) : "") + twin;
            void *found = nullptr;
            find(name.c_str(), &found, version, twin.empty() ? 1 : 2, &outcome);
            expect(found && !outcome && found == dlsym(driver, symbol.c_str()), symbol);
        };
        for (int version : all)
            check(version, "");
        for (const auto &[version, twin] : twins[name])
            check(version, twin);
        void *found = &found;
        int outcome = 0;
        find(name.c_str(), &found, *all.begin() - 1, 0, &outcome);
        expect(!found && outcome == 2, name + " before its time");
    }
    void *found = &found;
    int outcome = 0;
    expect(!find("cuNothing", &found, 13000, 0, &outcome) && !found && outcome == 1, "cuNothing");
}

int main(int argc, char **argv) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
    expect(!dlsym(driver, "cudaRuntimeGetVersion"), "the driver brings no runtime with it");
    void *runtime = dlopen(argv[1], RTLD_NOW);
    check_versions(driver, argv[2]);
    for (int i = 3; i < argc; i++) {
        for (const string &name : names_before(argv[i], '(')) {
            if (!name.rfind("cuda", 0) && isupper(name[4]))
                expect(dlsym(runtime, name.c_str()), name);
            else if (name == "cuGetProcAddress_v2_ptsz") // cuda.h defines it, inline.
                continue;
            else if (!name.rfind("cu", 0) && isupper(name[2]))
                expect(dlsym(driver, name.c_str()), name);
        }
    }
    printf("%u checks, %u failed\n", checks, failures);
    return failures != 0;
}
