// libofl is C, and a C program must not need libstdc++. So it catches with a frame and a personality routine
// of its own, and reads the C++ runtime's structures as the Itanium C++ ABI defines them.
#include "libofl/abi/public.h"

#include "libofl/abi/abi.h"
#include "libofl/base/exceptions.h"
#include "libofl/base/symbols.h"

#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unwind.h>

// "GNUCC++", and then a byte that is 1 if std::rethrow_exception made it.
#define CXX_EXCEPTION_CLASS UINT64_C(0x474e5543432b2b00)

// The virtual functions of std::type_info.
struct type_methods {
    void (*destructors[2])(void);
    bool (*is_pointer)(const void *type);
    bool (*is_function)(const void *type);
    bool (*catches)(const void *type, const void *thrown_type, void **object, unsigned pointer_depth);
};

// The thrown object follows the header of a primary exception. A dependent one points to that object.
struct exception_header {
    union {
        const void *type;
        void *primary_object;
    };
    void (*destructor)(void *object);
    void (*unexpected_handler)(void);
    void (*terminate_handler)(void);
    struct exception_header *next;
    int handler_count;
    int handler_selector;
    const void *action_record;
    const void *language_data;
    void *landing_pad;
    void *adjusted_object;
    struct _Unwind_Exception unwind;
};

typedef struct exception_globals *globals_finder(void);

// A weak reference, unlike a look-up by name, also finds a libstdc++ that is linked statically.
extern __attribute__((weak, visibility("default"))) globals_finder __cxa_get_globals;

static _Atomic(globals_finder *) late_finder;

void exceptions_find_runtime(void) {
    if (!__cxa_get_globals)
        late_finder = (globals_finder *)symbol_find("__cxa_get_globals");
}

struct exception_globals *exception_globals(void) {
    globals_finder *find = __cxa_get_globals ? __cxa_get_globals : late_finder;
    return find ? find() : NULL;
}

struct catcher {
    jmp_buf resume;
    void *volatile exception;
    struct catcher *outer;
};

static _Thread_local struct catcher *innermost_catcher;

// When the unwinder asks this frame for its handler, it has already cleaned up every frame inside.
_Unwind_Reason_Code catch_everything(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                     struct _Unwind_Exception *exception, struct _Unwind_Context *context);
__attribute__((used)) _Unwind_Reason_Code catch_everything(int version, _Unwind_Action actions,
                                                           _Unwind_Exception_Class class,
                                                           struct _Unwind_Exception *exception,
                                                           struct _Unwind_Context *context) {
    (void)version;
    (void)class;
    (void)context;
    if (actions & _UA_SEARCH_PHASE)
        return _URC_HANDLER_FOUND;
    if (!(actions & _UA_HANDLER_FRAME))
        return _URC_CONTINUE_UNWIND;
    innermost_catcher->exception = exception;
    longjmp(innermost_catcher->resume, 1);
}

// Calls `function` from a frame whose personality is catch_everything. 0x1b is a 32-bit relative address.
void catching_frame(void *argument, void (*function)(void *argument));
__asm__(".pushsection .text\n"
        ".globl catching_frame\n"
        ".hidden catching_frame\n"
        ".type catching_frame, @function\n"
        "catching_frame:\n"
        "    .cfi_startproc\n"
        "    .cfi_personality 0x1b, catch_everything\n"
        "    subq $8, %rsp\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    call *%rsi\n"
        "    addq $8, %rsp\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size catching_frame, . - catching_frame\n"
        ".popsection");

void *call_catching(void (*function)(void *argument), void *argument) {
    struct catcher catcher;
    catcher.exception = NULL;
    catcher.outer = innermost_catcher;
    innermost_catcher = &catcher;
    if (!setjmp(catcher.resume))
        catching_frame(argument, function);
    innermost_catcher = catcher.outer;
    return catcher.exception;
}

void *call_taking_exception(void (*function)(void *argument), void *argument) {
    void *exception = call_catching(function, argument);
    struct exception_globals *globals = exception ? exception_globals() : NULL;
    if (globals)
        globals->uncaught_count--;
    return exception;
}

// Does what the C++ runtime does when it finds no handler, so that it names the exception.
static _Noreturn void terminate_with(void *exception) {
    void *(*begin_catch)(void *) = (void *(*)(void *))symbol_find("__cxa_begin_catch");
    void (*terminate)(void) = (void (*)(void))symbol_find("_ZSt9terminatev");
    if (begin_catch && terminate) {
        begin_catch(exception);
        terminate();
    }
    abort();
}

void exception_rethrow(void *exception) {
    struct exception_globals *globals = exception_globals();
    if (globals)
        globals->uncaught_count++;
    _Unwind_RaiseException(exception);
    terminate_with(exception);
}

void exception_discard(void *exception) {
    if (exception)
        _Unwind_DeleteException(exception);
}

static const struct type_methods *methods_of(const void *type) {
    return *(const struct type_methods *const *)type;
}

EXPORT int __offload_exception_matches(void *exception, const void *type) {
    struct exception_header *header = (void *)((char *)exception - offsetof(struct exception_header, unwind));
    uint64_t class = header->unwind.exception_class;
    if (class != CXX_EXCEPTION_CLASS && class != CXX_EXCEPTION_CLASS + 1)
        return type == NULL;
    void *object = class == CXX_EXCEPTION_CLASS ? header + 1 : header->primary_object;
    const void *thrown_type = ((struct exception_header *)object - 1)->type;
    if (methods_of(thrown_type)->is_pointer(thrown_type))
        object = *(void **)object;
    if (type && !methods_of(type)->catches(type, thrown_type, &object, 1))
        return 0;
    header->adjusted_object = object;
    return 1;
}
