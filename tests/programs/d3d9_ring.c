/* A Windows program that streams triangles through a Direct3D 9 DISCARD/NOOVERWRITE ring. */
#include <d3d9.h>
#include <stdio.h>

enum { FRAMES = 1800, DRAWS = 100, RING_VERTICES = 768 };

struct vertex {
    float x, y, z, w;
    DWORD colour;
};

static void frame_draw(IDirect3DDevice9 *device, IDirect3DVertexBuffer9 *ring, int frame)
{
    IDirect3DDevice9_Clear(device, 0, NULL, D3DCLEAR_TARGET, 0xff000040, 1, 0);
    IDirect3DDevice9_BeginScene(device);
    for (int i = 0; i < DRAWS; i++) {
        int first = (frame * DRAWS + i) * 3 % RING_VERTICES;
        float x = (i * 37 + frame) % 600, y = i * 91 % 440;
        struct vertex *vertices;
        IDirect3DVertexBuffer9_Lock(ring, first * sizeof *vertices, 3 * sizeof *vertices, (void **)&vertices,
                                    first ? D3DLOCK_NOOVERWRITE : D3DLOCK_DISCARD);
        vertices[0] = (struct vertex){x, y, 0, 1, 0xffff0000};
        vertices[1] = (struct vertex){x + 30, y, 0, 1, 0xff00ff00};
        vertices[2] = (struct vertex){x, y + 30, 0, 1, 0xffffffff};
        IDirect3DVertexBuffer9_Unlock(ring);
        IDirect3DDevice9_DrawPrimitive(device, D3DPT_TRIANGLELIST, first, 1);
    }
    IDirect3DDevice9_EndScene(device);
    IDirect3DDevice9_Present(device, NULL, NULL, NULL, NULL);
}

int main(void)
{
    HWND window = CreateWindowA("static", "d3d9", WS_POPUP | WS_VISIBLE, 0, 0, 640, 480, 0, 0, 0, 0);
    D3DPRESENT_PARAMETERS present = {.Windowed = TRUE,
                                     .SwapEffect = D3DSWAPEFFECT_DISCARD,
                                     .hDeviceWindow = window,
                                     .PresentationInterval = D3DPRESENT_INTERVAL_IMMEDIATE};
    IDirect3D9 *d3d = Direct3DCreate9(D3D_SDK_VERSION);
    IDirect3DDevice9 *device;
    IDirect3DVertexBuffer9 *ring;
    if (!d3d ||
        IDirect3D9_CreateDevice(d3d, 0, D3DDEVTYPE_HAL, window, D3DCREATE_HARDWARE_VERTEXPROCESSING, &present,
                                &device) ||
        IDirect3DDevice9_CreateVertexBuffer(device, RING_VERTICES * sizeof(struct vertex),
                                            D3DUSAGE_DYNAMIC | D3DUSAGE_WRITEONLY, 0, D3DPOOL_DEFAULT, &ring,
                                            NULL))
        return 1;
    IDirect3DDevice9_SetFVF(device, D3DFVF_XYZRHW | D3DFVF_DIFFUSE);
    IDirect3DDevice9_SetStreamSource(device, 0, ring, 0, sizeof(struct vertex));
    for (int frame = 0; frame < FRAMES; frame++) {
        MSG message;
        while (PeekMessageA(&message, NULL, 0, 0, PM_REMOVE))
            DispatchMessageA(&message);
        frame_draw(device, ring, frame);
    }
    IDirect3DVertexBuffer9_Release(ring);
    IDirect3DDevice9_Release(device);
    IDirect3D9_Release(d3d);
    printf("frames %d\n", FRAMES);
    return 0;
}
