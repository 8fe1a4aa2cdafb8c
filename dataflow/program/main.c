// A member of its own in the library, so that a program may have another main.

int sc_elab_and_sim(int count, char **arguments);

__attribute__((visibility("default"))) int main(int count, char **arguments) {
    return sc_elab_and_sim(count, arguments);
}
